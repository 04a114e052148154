// A subcommand of `mxnet`, and its command line.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/alloc.h"

typedef struct {
  const char *name;
  const char *value; // what --help calls it; NULL for a flag
  const char *help;
  bool repeats;
  bool gathers; // the words that follow its value, up to the next option, are values too
  char letter;  // of its short form, if it has one
} mx_option;

typedef struct {
  const mx_option *option;
  const char *value;
} mx_given_option;

enum { MX_MOST_OPERANDS = 2 };

typedef struct {
  const char *operands[MX_MOST_OPERANDS];
  MX_LIST(mx_given_option) given;
  char *const *program; // a command to run and its arguments, which end with NULL
  bool wants_help;
} mx_command_line;

typedef struct {
  const char *name, *summary;
  const char *description;                // whole lines
  const char *operands[MX_MOST_OPERANDS]; // what --help calls those that it needs
  const mx_option *options;               // ends with all zeros
  int (*run)(const mx_command_line *line);
  bool takes_program; // the first word that is no option starts one
} mx_command;

extern const mx_command mx_command_info, mx_command_summary, mx_command_bench, mx_command_train,
    mx_command_predict, mx_command_im2rec, mx_command_launch;

// A failure that the command line is to blame for, which makes the exit status 2 and not 1.
#define MX_USAGE_ERROR "UsageError: "
#define mx_fail_usage(...) mx_fail(MX_USAGE_ERROR __VA_ARGS__)

// The latest error without its class, such as "ValueError: ", which is for the bindings.
const char *mx_plain_error(void);

// `words` starts with the subcommand's name. The caller frees `line->given.items`.
int mx_command_parse(const mx_command *command, int count, char **words, mx_command_line *line);
void mx_command_print_help(const mx_command *command);

// The value of the option's use number `index`, or NULL. A flag's is empty.
const char *mx_option_at(const mx_command_line *line, const char *name, int index);
int mx_option_count(const mx_command_line *line, const char *name);

static inline const char *mx_option_text(const mx_command_line *line, const char *name,
                                         const char *otherwise) {
  return mx_option_count(line, name) ? mx_option_at(line, name, 0) : otherwise;
}

// Leaves `*value` as it is if the option is not given.
int mx_option_integer(const mx_command_line *line, const char *name, int low, int high, int *value);

// The VALUE of [NAME=]VALUE. The text is all VALUE if it has a slash before any equals sign.
const char *mx_option_value(const char *text);

// The place of its NAME among `names`: -1 if it has none, and -2, with an error that lists the
// choices, if it is not there.
int mx_option_name(const char *text, const char *noun, char *const *names, int count);

// Prints a line in which nothing, whatever a file or an argument held, can act on a terminal.
void mx_print_line(FILE *stream, const char *format, ...) MX_PRINTF(2, 3);
