#include "tool/command.h"

#include <getopt.h>
#include <string.h>

#include "train/settings.h"

enum { OPERAND = 1, FIRST_OPTION = 256, HELP_COLUMN = 30 };

const char *mx_plain_error(void) {
  const char *message = mx_error_message(), *class_end = strstr(message, "Error: ");
  bool has_class = class_end && class_end < message + strcspn(message, " ");
  return has_class ? class_end + strlen("Error: ") : message;
}

static bool takes_model(const mx_command *command) {
  return command->operands[0] && strcmp(command->operands[0], "MODEL") == 0;
}

// The place of the first operand that is needed and not given, or -1.
static int missing_operand(const mx_command *command, const mx_command_line *line) {
  for (int i = 0; i < MX_MOST_OPERANDS; i++)
    if (command->operands[i] && !line->operands[i])
      return i;
  return -1;
}

static int take_word(const mx_command *command, int code, const char *word, mx_command_line *line) {
  if (code == '?' && optopt >= FIRST_OPTION)
    return mx_fail_usage("--%s takes no value", command->options[optopt - FIRST_OPTION].name);
  if (code == '?' && optopt)
    return mx_fail_usage("there is no option -%c", optopt);
  if (code == '?')
    return mx_fail_usage("the option %s is unknown or ambiguous", word);
  if (code == ':')
    return mx_fail_usage("%s needs a value", word);
  if (code == 'h') {
    line->wants_help = true;
    return 0;
  }
  if (code == OPERAND) {
    int place = missing_operand(command, line);
    if (place < 0)
      return mx_fail_usage("the argument '%s' is one too many", word);
    if (!*word)
      return mx_fail_usage("%s is empty", command->operands[place]);
    line->operands[place] = word;
    return 0;
  }
  const mx_option *option = &command->options[code - FIRST_OPTION];
  if (!option->repeats && mx_option_count(line, option->name))
    return mx_fail_usage("--%s is given twice", option->name);
  if (optarg && !*optarg)
    return mx_fail_usage("--%s needs a value", option->name);
  return MX_PUSH(&line->given, (mx_given_option){option, optarg ? optarg : ""});
}

int mx_command_parse(const mx_command *command, int count, char **words, mx_command_line *line) {
  int known = 0, status = 0, code;
  while (command->options[known].name)
    known++;
  struct option *table = MX_NEW(struct option, known + 2);
  if (!table)
    return -1;
  char letters[32] = "-:h";
  letters[0] = command->takes_program ? '+' : '-';
  for (int i = 0; i < known; i++) {
    const mx_option *option = &command->options[i];
    size_t used = strlen(letters);
    if (option->letter)
      snprintf(letters + used, sizeof letters - used, "%c%s", option->letter,
               option->value ? ":" : "");
    table[i] = (struct option){option->name, option->value != NULL, NULL, FIRST_OPTION + i};
  }
  table[known] = (struct option){"help", no_argument, NULL, 'h'};
  for (int before = 0; !status && (code = getopt_long(count, words, letters, table, NULL)) != -1;
       before = code) {
    for (int i = 0; i < known; i++)
      code = code == command->options[i].letter ? FIRST_OPTION + i : code;
    if (code == OPERAND && before >= FIRST_OPTION &&
        command->options[before - FIRST_OPTION].gathers)
      code = before;
    status = take_word(command, code, words[optind - 1], line);
  }
  line->program = command->takes_program ? words + optind : NULL;
  if (!status && line->program && !*line->program && !line->wants_help)
    status = mx_fail_usage("name the COMMAND to run");
  while (!status && !line->program && optind < count) // after "--"
    status = take_word(command, OPERAND, words[optind++], line);
  free(table);
  int missing = missing_operand(command, line);
  if (status || missing < 0 || line->wants_help)
    return status;
  if (takes_model(command))
    return mx_fail_usage("name a model: a checkpoint's prefix, or a graph's .json file");
  return mx_fail_usage("%s is missing", command->operands[missing]);
}

void mx_command_print_help(const mx_command *command) {
  printf("Usage: mxnet %s", command->name);
  for (int i = 0; i < MX_MOST_OPERANDS && command->operands[i]; i++)
    printf(" %s", command->operands[i]);
  printf("%s%s\n\n%s", command->options->name ? " [OPTION]..." : "",
         command->takes_program ? " COMMAND..." : "", command->description);
  if (takes_model(command))
    puts("\nMODEL is the PREFIX of PREFIX-symbol.json and PREFIX-0001.params, or a graph's .json\n"
         "file, which has no weights.");
  puts("\nOptions:");
  for (const mx_option *option = command->options; option->name; option++) {
    int used = option->letter ? printf("  -%c,", option->letter) : printf(" ");
    used += printf(" --%s %s%s", option->name, option->value ? option->value : "",
                   option->repeats ? "..." : "");
    printf("%*s%s\n", MX_MAX(HELP_COLUMN - used, 1), "", option->help);
  }
  printf("%-*s%s\n", HELP_COLUMN, "  --help", "show this text");
}

const char *mx_option_at(const mx_command_line *line, const char *name, int index) {
  for (int i = 0; i < line->given.count; i++)
    if (strcmp(line->given.items[i].option->name, name) == 0 && index-- == 0)
      return line->given.items[i].value;
  return NULL;
}

int mx_option_count(const mx_command_line *line, const char *name) {
  int count = 0;
  for (int i = 0; i < line->given.count; i++)
    count += strcmp(line->given.items[i].option->name, name) == 0;
  return count;
}

int mx_option_integer(const mx_command_line *line, const char *name, int low, int high,
                      int *value) {
  const char *text = mx_option_at(line, name, 0);
  if (!text)
    return 0;
  char *end;
  long long given = strtoll(text, &end, 10);
  if (*end || given < low || given > high)
    return mx_fail_usage("--%s must be a whole number from %d to %d, not '%s'", name, low, high,
                         text);
  *value = (int)given;
  return 0;
}

const char *mx_option_value(const char *text) {
  size_t length = strcspn(text, "=/");
  return text[length] == '=' ? text + length + 1 : text;
}

int mx_option_name(const char *text, const char *noun, char *const *names, int count) {
  int length = (int)(mx_option_value(text) - text) - 1;
  if (length < 0)
    return -1;
  char *name = mx_format("%.*s", length, text);
  int index = name ? mx_names_index(names, count, name) : -1;
  if (name && index < 0) {
    mx_names_refuse(noun, name, names, count);
    mx_error_set(MX_USAGE_ERROR "%s", mx_error_message());
  }
  free(name);
  return index < 0 ? -2 : index;
}

// How many bytes the printable character at `text` takes in UTF-8, or 0.
static int printable_length(const unsigned char *text) {
  if (*text < 0x80)
    return *text >= ' ' && *text != 0x7F;
  if (*text < 0xC2 || *text > 0xF4 || (*text == 0xC2 && text[1] < 0xA0))
    return 0;
  int length = 2 + (*text >= 0xE0) + (*text >= 0xF0);
  for (int i = 1; i < length; i++)
    if ((text[i] & 0xC0) != 0x80)
      return 0;
  return length;
}

void mx_print_line(FILE *stream, const char *format, ...) {
  char text[8192];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  for (const unsigned char *at = (const unsigned char *)text; *at;) {
    int length = printable_length(at);
    if (length)
      fwrite(at, 1, length, stream);
    else
      fprintf(stream, "\\x%02x", *at);
    at += MX_MAX(length, 1);
  }
  fputc('\n', stream);
}
