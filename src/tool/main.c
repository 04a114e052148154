// The `mxnet` command. It ends with 0 on success, 1 on failure and 2 on a wrong command line.
#include <errno.h>
#include <string.h>

#include "kvstore/kvstore.h"
#include "tool/command.h"

static const mx_command *const commands[] = {
    &mx_command_info,  &mx_command_summary, &mx_command_predict, &mx_command_train,
    &mx_command_bench, &mx_command_im2rec,  &mx_command_launch};

static int print_help(void) {
  puts("Usage: mxnet COMMAND [ARGUMENT]...\n\nRuns, trains and describes MXNet models, and packs "
       "images for them.\n\n"
       "Commands:");
  for (int i = 0; i < MX_COUNT(commands); i++)
    printf("  %-9s%s\n", commands[i]->name, commands[i]->summary);
  puts("\n'mxnet COMMAND --help' lists a command's options, and 'mxnet --version' gives the\n"
       "version. The exit status is 0 on success, 1 on failure and 2 on a wrong command line.");
  return 0;
}

static int run_command(const mx_command *command, int count, char **words) {
  mx_command_line line = {0};
  int status = mx_command_parse(command, count, words, &line);
  if (!status && line.wants_help)
    mx_command_print_help(command);
  else if (!status)
    status = command->run(&line);
  free(line.given.items);
  return status;
}

static int run_without_command(const char *word) {
  if (!word)
    return mx_fail_usage("name a command");
  if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
    return print_help();
  if (strcmp(word, "--version") != 0)
    return mx_fail_usage("there is no command '%s'", word);
  puts("libmxnet " MX_VERSION_TEXT);
  return 0;
}

static int report_failure(const mx_command *command) {
  const char *gap = command ? " " : "", *name = command ? command->name : "";
  bool usage = strncmp(mx_error_message(), MX_USAGE_ERROR, strlen(MX_USAGE_ERROR)) == 0;
  mx_print_line(stderr, "mxnet%s%s: %s", gap, name, mx_plain_error());
  if (usage)
    fprintf(stderr, "See 'mxnet%s%s --help'.\n", gap, name);
  return usage ? 2 : 1;
}

int main(int count, char **words) {
  const mx_command *command = NULL;
  for (int i = 0; count > 1 && i < MX_COUNT(commands); i++)
    if (strcmp(commands[i]->name, words[1]) == 0)
      command = commands[i];
  int status = command ? run_command(command, count - 1, words + 1)
                       : run_without_command(count > 1 ? words[1] : NULL);
  if (!status)
    status = mx_kvstore_leave_job();
  if (!status && (fflush(stdout) || ferror(stdout)))
    status = mx_fail("cannot write the standard output: %s", strerror(errno));
  return status ? report_failure(command) : 0;
}
