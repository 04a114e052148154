"""When a worker goes wrong the job ends, and says why."""

import sys

import pytest
from jobs import needs_mpi, program, run, succeed, workers

pytestmark = needs_mpi


def failing(how, *options, timeout=60):
    command = [*workers(2), *options, *program("failing_program", how)]
    return run(*command, MXNET_KVSTORE_TIMEOUT=str(timeout))


@pytest.mark.parametrize("how", ["fewer_batches", "raises"])
def test_a_worker_that_ends_early_is_noticed_without_waiting(how):
    status, output = failing(how, timeout=1000)
    assert status != 0
    assert "rank 0 takes a training step, but rank 1 has ended" in output
    assert "the same number of batches" in output


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("stuck", "rank 1 is alive, but has not come to this call"),
        ("stopped", "rank 1 does not answer"),
        ("stopped_at_the_end", "rank 1 does not answer"),
        ("never_joins", "before making its store"),
    ],
)
def test_waiting_has_a_limit(how, words):
    status, output = failing(how, timeout=3)
    assert status != 0 and "gave up after 3 seconds" in output and words in output, output


def test_the_launcher_ends_the_job_of_a_killed_worker():
    status, output = failing("killed", timeout=1000)
    assert status != 0 and "finished" not in output and "signal 9" in output


def test_a_finished_worker_waits_for_one_that_is_still_at_work():
    status, output = failing("slow_at_the_end", timeout=3)
    assert status == 0 and output.count("finished") == 2, output


def test_a_program_may_initialize_and_finalize_mpi_itself():
    status, output = failing("own_mpi")
    assert status == 0 and output.count("finished") == 2, output
    assert "MPI_THREAD_MULTIPLE" in failing("own_mpi_async")[1]


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"DMLC_ROLE": "server"}, "no parameter servers"),
        ({"DMLC_ROLE": "scheduler"}, "no parameter servers"),
        ({"DMLC_NUM_WORKER": "2"}, "the MPI job has 1"),
        ({"MXNET_KVSTORE_TIMEOUT": "soon"}, "a positive number of seconds"),
        ({"MXNET_KVSTORE_BUCKET_BYTES": "0"}, "a positive whole number"),
    ],
)
def test_a_wrong_environment_is_explained(variables, words):
    status, output = run(sys.executable, "-c", "import mxnet; mxnet.kv.create('dist')", **variables)
    assert status == 1 and words in output


def test_launch_starts_workers_and_leaves_their_words_alone(tmp_path):
    (tmp_path / "hosts").write_text("localhost\n")
    seen = "mxnet.kv.create('dist').rank, os.environ['A'], sys.argv[1:]"
    code = f"import mxnet, os, sys; print(({seen}))"
    output = succeed(
        "mxnet", "launch", "-n", 2, "-s", 2, "-H", tmp_path / "hosts", "--env-worker", "A:b:$c",
        sys.executable, "-c", code, "-n", "$(x); y",
    )  # fmt: skip
    assert all(f"({rank}, 'b:$c', ['-n', '$(x); y'])" in output for rank in (0, 1))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("true", "with -n"),
        ("-n 2", "COMMAND"),
        ("-n 2 --launcher yarn true", "not 'yarn'"),
        ("-n 2 --launcher ssh true", "--hostfile"),
        ("-n 2 --sync-dst-dir there true", "file system"),
        ("-n 2 --env NO_SUCH_VARIABLE true", "not set"),
        ("-n 2 echo : true", "another command"),
    ],
)
def test_launch_refuses_what_it_cannot_honour(arguments, words):
    status, output = run("mxnet", "launch", *arguments.split())
    assert status == 2 and words in output
