"""The DAG in a real Airflow, started by our command and triggered in a real browser."""

import re
import signal
import subprocess
import time

import psutil

from tests.making import BIN, run, set_params


def wait_for(condition, seconds):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(1)
    return result


def test_the_dag_runs_from_the_ui_and_airflow_stops_cleanly(workspace, free_port, page):
    command = [BIN / "sayagain", "airflow", "--workspace", workspace.root, "--port", str(free_port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as launcher:
        try:
            greeting = "".join(launcher.stdout.readline() for _ in range(4))
            address = re.search(r"http://[\d.:]+", greeting)[0]
            login = {"username": "admin", "password": re.search(r"password (\S+)", greeting)[1]}
            processes = psutil.Process(launcher.pid).children(recursive=True)
            sockets = [socket for process in processes for socket in process.net_connections()]
            assert {s.laddr for s in sockets if s.status == "LISTEN"} == {("127.0.0.1", free_port)}
            assert "not free" in run(*command, fails=True)

            token = page.request.post(f"{address}/auth/token", data=login).json()["access_token"]

            def api(path):
                url = f"{address}/api/v2/dags/sayagain_learn/{path}"
                return page.request.get(url, headers={"Authorization": f"Bearer {token}"}).json()

            def finished(kind):
                runs = [
                    run for run in api("dagRuns").get("dag_runs", []) if run["run_type"] == kind
                ]
                return next((r["state"] for r in runs if r["state"] in ("success", "failed")), None)

            assert wait_for(lambda: finished("scheduled"), 240) == "success"
            follows = {
                task["task_id"]: task["downstream_task_ids"] for task in api("tasks")["tasks"]
            }
            assert follows["data"] == ["snapshot"] and follows["gate"] == ["deploy"]
            assert {"mine", "monitor", "train_attributor"} == set(follows["label"])

            set_params(workspace, monitoring={"min_annotations": 10_000})
            page.goto(f"{address}/dags/sayagain_learn")
            for name, value in login.items():
                page.fill(f"input[name={name}]", value)
            page.click("button[type=submit]")
            page.get_by_role("button", name="Trigger").first.click()
            page.get_by_role("dialog").get_by_role("button", name="Trigger", exact=True).click()
            assert wait_for(lambda: finished("manual"), 240) == "success"
            assert "Verdict: hold" in workspace.report.read_text()
            processes = psutil.Process(launcher.pid).children(recursive=True)
        finally:
            launcher.send_signal(signal.SIGINT)
            launcher.wait(30)
    assert launcher.returncode == 0
    assert not [p for p in processes if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
