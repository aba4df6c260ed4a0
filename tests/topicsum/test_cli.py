import io
import json
import signal
import subprocess
import sys
import time

from tests import tiny
from topicsum import summarize

EXAMPLE = tiny.ROOT / "examples" / "tram.txt"


def test_standard_input_and_json(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(tiny.TRAM.encode("utf-16"))))
    status, output, _ = cli("summarize", "--side", "effect on rents", "--json")
    assert (status, json.loads(output)) == (0, summarize(tiny.TRAM, "effect on rents").to_dict())


def test_each_goes_on_past_a_bad_file(cli, tmp_path):
    (tmp_path / "a.txt").write_text("")
    (tmp_path / "b.txt").write_text("A short text \x9b31mwith a control character.")
    status, output, messages = cli("summarize", tmp_path, "--each")
    assert (status, messages) == (2, f"error: {tmp_path / 'a.txt'}: the file is empty\n")
    assert output == f"==> {tmp_path / 'b.txt'} <==\nA short text 31mwith a control character.\n\n"


def test_bad_input_is_one_line_and_status_2(cli):
    assert cli("summarize", EXAMPLE, "--media", "gone.png") == (2, "", "error: gone.png: no such file\n")
    assert "would overwrite an input" in cli("summarize", EXAMPLE, "--html", EXAMPLE)[2]
    assert cli("summarize", EXAMPLE, "--decoding", "bean=2")[2] == "error: --decoding.bean: unknown key\n"


def test_the_shipped_topics(cli):
    report = json.loads(cli("topics", "uss", "--json")[1])
    assert len(report["topics"]) == len(report["coherence"]) == 50 and report["diversity"] > 0.8


def test_ctrl_c_leaves_no_traceback_and_no_output(tmp_path):
    data = tiny.write_jsonl(tmp_path / "data.jsonl", [{"document": tiny.TRAM * 10}] * 2000)
    command = [sys.executable, "-m", "topicsum", "predict", data, "-o", tmp_path / "out.jsonl", "--model", "lexrank"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(tmp_path.glob("*.parts/*.jsonl")):
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130 and not (tmp_path / "out.jsonl").exists()
