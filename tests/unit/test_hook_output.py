from ansible_collections.kubenodes.openstack.plugins.plugin_utils._kubernetes.hook_output import describe_failure

OUTPUT = """\
TASK [etcd : Join] *************************************************************
Thursday 07 January 2027  15:46:35 +0000 (0:00:00.809)       0:00:04.462 ******
fatal: [a]: FAILED! => {"msg": "no quorum"}
ok: [b]

RUNNING HANDLER [etcd : Probe] *************************************************
fatal: [b]: FAILED! => {"msg": "expected"}
...ignoring

PLAY RECAP *********************************************************************
"""


def test_failure_is_the_last_failed_task_that_was_not_ignored():
    timings = "download : Download item ------ 2.51s\n" * 20
    assert (
        describe_failure(OUTPUT + timings)
        == """Task 'etcd : Join' failed.\nfatal: [a]: FAILED! => {"msg": "no quorum"}"""
    )


def test_output_without_a_failed_task_yields_its_last_lines():
    lines = [f"line {number}" for number in range(30)]
    assert describe_failure("\n".join(lines)).splitlines() == lines[10:]
