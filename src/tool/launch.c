// `mxnet launch` takes the flags of MXNet's tools/launch.py, and becomes mpiexec.
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "tool/command.h"

static int refuse_unsupported(const mx_command_line *line) {
  static const char *const reasons[][2] = {
      {"env-server", "there are no servers; use --env-worker"},
      {"p3", "there are no servers, and gradients already travel as they are finished"},
      {"sync-dst-dir", "put the program on a file system that all the machines share"},
  };
  for (int i = 0; i < MX_COUNT(reasons); i++)
    if (mx_option_count(line, reasons[i][0]))
      return mx_fail_usage("--%s is not supported: %s", reasons[i][0], reasons[i][1]);
  if (!**line->program || **line->program == '-')
    return mx_fail_usage("'%s' is not the name of a program", *line->program);
  for (char *const *word = line->program; *word; word++)
    if (strcmp(*word, ":") == 0)
      return mx_fail_usage("mpiexec would take the argument ':' for the start of another command");
  return 0;
}

// For launch.py's ssh, host:22 named a port. To mpiexec it would mean 22 workers on that host.
static int refuse_ports(const char *path) {
  FILE *stream = fopen(path, "r");
  if (!stream)
    return mx_fail("cannot open %s: %s", path, strerror(errno));
  int letter;
  while ((letter = fgetc(stream)) != EOF && letter != ':')
    continue;
  fclose(stream);
  if (letter == EOF)
    return 0;
  return mx_fail_usage("%s has a ':'. Put ssh's ports in its own configuration; with --launcher "
                       "mpi, HOST:N starts N workers there",
                       path);
}

static int check_launcher(const char *launcher, const char *hosts) {
  if (strcmp(launcher, "ssh") == 0)
    return hosts ? refuse_ports(hosts) : mx_fail_usage("--launcher ssh needs a --hostfile");
  if (strcmp(launcher, "local") == 0)
    return hosts ? mx_fail_usage("--launcher local takes no --hostfile") : 0;
  if (strcmp(launcher, "mpi") == 0)
    return 0;
  return mx_fail_usage("--launcher takes local, ssh or mpi, not '%s'; under a scheduler, run "
                       "mpiexec in the job's script",
                       launcher);
}

static int set_variable(const char *pair) {
  size_t length = strcspn(pair, ":=");
  if (length == 0 || !pair[length])
    return mx_fail_usage("--env-worker takes NAME:VALUE, not '%s'", pair);
  char *name = mx_format("%.*s", (int)length, pair);
  int status = name && setenv(name, pair + length + 1, 1) == 0 ? 0 : mx_fail("out of memory");
  free(name);
  return status;
}

// mpiexec hands its whole environment to the workers.
static int set_environment(const mx_command_line *line, const char *workers) {
  const char *text;
  for (int use = 0; (text = mx_option_at(line, "env", use)); use++)
    if (!getenv(text))
      return mx_fail_usage("--env names %s, which is not set", text);
  for (int use = 0; (text = mx_option_at(line, "env-worker", use)); use++)
    MX_TRY(set_variable(text));
  if (setenv("DMLC_ROLE", "worker", 1) || setenv("DMLC_NUM_WORKER", workers, 1))
    return mx_fail("out of memory");
  return 0;
}

static int run(const mx_command_line *line) {
  int workers = 0, servers = 0, words = 0;
  const char *hosts = mx_option_text(line, "hostfile", NULL);
  const char *launcher = mx_option_text(line, "launcher", hosts ? "ssh" : "mpi");
  MX_TRY(mx_option_integer(line, "num-workers", 1, INT_MAX, &workers));
  MX_TRY(mx_option_integer(line, "num-servers", 0, INT_MAX, &servers));
  if (!workers)
    return mx_fail_usage("name the number of workers with -n");
  char count[16];
  snprintf(count, sizeof count, "%d", workers);
  MX_TRY(refuse_unsupported(line) || check_launcher(launcher, hosts) ||
         set_environment(line, count));
  if (servers)
    fputs("mxnet launch: no servers are started: the workers do their work\n", stderr);

  while (line->program[words])
    words++;
  const char *first[] = {"mpiexec", "-n", count, "-machinefile", hosts};
  int used = hosts ? MX_COUNT(first) : MX_COUNT(first) - 2;
  char **arguments = MX_NEW(char *, (size_t)used + words + 1);
  MX_TRY(!arguments);
  memcpy((void *)arguments, (const void *)first, used * sizeof *arguments);
  memcpy((void *)(arguments + used), (const void *)line->program, words * sizeof *arguments);
  execvp(arguments[0], arguments);
  mx_error_set("cannot run mpiexec: %s", strerror(errno));
  free((void *)arguments);
  return -1;
}

const mx_command mx_command_launch = {
    .name = "launch",
    .summary = "start the workers of a distributed job, through mpiexec",
    .description =
        "Runs COMMAND once for each worker. Its words are passed on as they are, with no "
        "shell.\n"
        "  mxnet launch -n 4 -H hosts python train.py --kv-store dist_sync\n",
    .takes_program = true,
    .options =
        (const mx_option[]){
            {"num-workers", "N", "how many workers to start", .letter = 'n'},
            {"hostfile", "FILE", "the machines, one on each line", .letter = 'H'},
            {"launcher", "NAME", "local, ssh or mpi (default: ssh with a hostfile, or else mpi)"},
            {"env-worker", "NAME:VALUE", "sets a variable for the workers", true},
            {"env", "NAME", "a variable that must be set; all are passed on", true},
            {"num-servers", "N", "a hint without effect: there are no servers", .letter = 's'},
            {"env-server", "NAME:VALUE", "refused", true},
            {"sync-dst-dir", "FOLDER", "refused"},
            {"p3", NULL, "refused"},
            {0}},
    .run = run};
