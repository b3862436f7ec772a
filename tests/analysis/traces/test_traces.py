import random
import shlex

import numpy as np
import pandas as pd
import pytest
from paths import ROOT
from typer.testing import CliRunner

from netsel.cli import app
from netsel.experiments.report import read_traces
from netsel.store.results import Result, load, new_manifest, save
from netsel_agent.mos import DEFAULT_TABLE_PATH
from netsel_analysis.calibration.table_file import read_mos_table
from netsel_analysis.models.families import KPIS
from netsel_analysis.models.goodness import fit_traces
from netsel_analysis.traces import csv_file
from netsel_analysis.traces.columns import kpi_column
from netsel_analysis.traces.reading import read_trace
from netsel_bridge.errors import InputError

DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public traces are not on this disk")

HEADER = "network,throughput_kbps,rtt_ms,loss_percent\n"
ROWS = "lte,13577,80.5,0\nwifi,915,-,2.5\n"
PLAIN = HEADER + ROWS
EXPECTED = np.array([[13.577, 0.04025, 0], [0.915, np.nan, 0.025]])


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "trace.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_trace(path, **options)

    return read


def kpis(trace):
    return trace[list(KPIS)].to_numpy()


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", "\t"),
        PLAIN.replace(",", " , "),
        PLAIN.replace(",", "|"),
        PLAIN.replace(",", " "),
        "# " + PLAIN.replace(",", "   ").replace("\n", " \n  "),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace("wifi", "# lte,1,2,3\nwifi"),
        PLAIN.replace("13577", "13.577 Mbits/sec").replace("80.5", "80.5ms"),
        HEADER + ROWS.replace("\n", ",\n"),
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", ";").replace(".", ",").replace("13577", "13.577"),
        PLAIN.replace("13577", '"13,577"'),
        PLAIN.replace("13577", "13 577").replace("2.5", "2.5%").replace("-", "N/A"),
        PLAIN.replace("\n", ",\n"),
        f"Throughput, drive 3\n\n{HEADER}\n,,,\n{ROWS}# end\nTotal,14492,80.5,2.5\n",
        PLAIN.replace("wifi", HEADER + "wifi"),
        PLAIN.replace("wifi", "\ufeff" + HEADER + "wifi"),
        f'Network,"Throughput\n(kbit/s)",Round-trip time [ms],Packet loss (%)\n{ROWS}',
    ],
)
def test_files_as_people_save_them(read, text):
    trace = read(text)
    assert list(trace["network"]) == ["lte", "wifi"]
    assert kpis(trace) == pytest.approx(EXPECTED, nan_ok=True)


def test_other_columns_show_that_points_group_thousands(read):
    assert read("latitude;throughput_kbps\n51,89;7.082\n")["throughput_mbps"][0] == 7.082


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no measurements"),
        ("a,b\n1,2\n", "its columns are: a, b"),
        ("time,delay\n1,2\n", "'delay' names no unit"),
        ("delay_s,latency_ms\n1,2\n", "the same KPI"),
        (PLAIN + "lte,fast,1,0\n", "line 4, column 'throughput_kbps': 'fast' is not a number"),
        (PLAIN + "lte,1,-1,0\n", "line 4, column 'rtt_ms': -1 is not from 0"),
        (PLAIN + "lte,inf,1,0\n", "line 4"),
        ("loss_rate\n0\n40\n", "line 3.*check the column's unit"),
        (PLAIN + "lte,1,2\n", "line 4: 3 cells"),
        (PLAIN + "lte,1,5,2,0\n", "line 4: 5 cells"),
        ('delay_s,note\n1,"a\n2,b\n', "line 2: a quotation mark"),
        ("t;throughput_kbps\n1;1,234\n", "line 2.*decimal mark"),
        ("t;throughput_kbps\n1;915\n2;13.577\n", "line 3.*decimal mark"),
        ("x;throughput_kbps;rtt_ms\n0,5;7.082;80.5\n", "line 2.*decimal mark of '7.082'"),
        ("available,delay_s\nmaybe,1\n", "'maybe'"),
        (PLAIN.encode("utf-16-le"), "not plain text"),
        ("time (s) throughput (kbps)\n1 350\n", "line 2.*'1 350' may be several"),
        ("second throughput_kbps\n1 350\n2\n", "line 3: 1 cells"),
        ("t;rtt_ms\n1,5\n", "line 2: 1 cells"),
        ("rtt_ms\n1,350\n", "line 2.*decimal mark"),
        ("rtt_ms\n5 kbps\n", "'5 kbps' is not a number"),
        ("ul_bitrate_kbps,max_rtt_ms\n1,2\n", "no column with a KPI"),
        ("network,delay_s\n" + "".join(f"n{i},1\n" for i in range(201)), "limit is 200"),
        ('t,delay_s\n1,2\n# she said,"go\n3,4\n', "line 3: a quotation mark"),
        ("t rtt_ms loss_pct \n1 20 0 \n2    5 \n", "line 3: 2 cells"),
        ("standard;throughput_kbps\n802.11n;1.350\n", "line 2.*decimal mark"),
        ("rtt_ms\n1_0\n", "'1_0' is not a number"),
    ],
    ids=range(28),
)
def test_a_bad_file_names_its_fault(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr(csv_file, "MAX_ROWS", 2)
    assert len(read(PLAIN)) == 2
    with pytest.raises(InputError, match="limit of 2 rows"):
        read(PLAIN + "lte,1,1,1\n")


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("WiFi bit rate (Mbps)", ("WiFi", "throughput_mbps", 1.0, False)),
        ("THROUGHPUT_MBPS", ("", "throughput_mbps", 1.0, False)),
        ("Goodput [MB/s]", ("", "throughput_mbps", 8.0, False)),
        ("dl_bitrate_kbit_s", ("", "throughput_mbps", 1e-3, False)),
        ("ul_bitrate_bps", ("ul", "throughput_mbps", 1e-6, False)),
        ("One-way delay (µs)", ("", "delay_s", 1e-6, False)),
        ("round trip delay in ms", ("", "delay_s", 1e-3, True)),
        ("avgRttMs", ("", "delay_s", 1e-3, True)),
        ("Ping packet loss %", ("", "loss_rate", 0.01, True)),
        ("path_loss_db", ("path", "loss_rate", None, False)),
        ("delay_stdev_ms", ("", "delay_s", None, False)),
    ],
)
def test_column_names(name, meaning):
    column = kpi_column(name)
    assert (column.series, column.kpi, column.scale, column.round_trip) == meaning


def test_columns_can_be_renamed(read):
    trace = read("Speed,delay\n2000,7\n", columns={"speed": "throughput_kbps", "delay": "ignore"})
    assert kpis(trace)[0] == pytest.approx([2.0, np.nan, np.nan], nan_ok=True)
    with pytest.raises(InputError, match="'sped'"):
        read("Speed\n1\n", columns={"sped": "throughput_kbps"})


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("network", ["café", "Köln", "São Paulo", "Ñ"])
def test_a_tiny_file_in_each_encoding_of_spreadsheets(read, encoding, network):
    trace = read(f"network,delay (µs)\n{network},500\n".encode(encoding))
    assert (trace["network"][0], trace["delay_s"][0]) == (network, pytest.approx(0.0005))


@pytest.mark.parametrize(
    ("text", "mbps", "unread"),
    [
        ("slot bitrate_kbps\n7 250\n", 0.25, "slot"),
        ("Download speed (Mbit/s),Upload speed (Mbit/s)\n9,2\n", 9, "Upload speed (Mbit/s)"),
        ("end,bytes,bits_per_second\n1,5,7e6\n", 7, "end, bytes"),
        ("Bandwidth_Mbps,cells\n6,1;2;3;4;5\n", 6, "cells"),
        ("bandwidth_mbps,goodput_mbps,speed\n50,4,30\n", 4, "bandwidth_mbps, speed"),
        ("ul_goodput_mbps,dl_goodput_mbps,p95_rtt_ms\n1,8,9\n", 8, "ul_goodput_mbps, p95_rtt_ms"),
        ("Throughput (Mbps)\n5 \n", 5, None),
        ("Drive 3\nThroughput (Mbps)\n5\n", 5, None),
        ("run,goodput_mbps\n#1,3,\n", 3, "run"),
    ],
)
def test_logs_of_other_tools_and_the_columns_left_out(read, text, mbps, unread):
    trace = read(text)
    assert (list(trace["network"]), list(trace["throughput_mbps"])) == (["all"], [mbps])
    assert trace.attrs["notes"][-1:] == ([f"columns not read: {unread}"] if unread else [])


def test_a_loose_name_for_throughput_is_noted(read):
    notes = read("bandwidth_mbps\n6\n").attrs["notes"]
    assert notes == ["column 'bandwidth_mbps' is read as throughput"]


def test_a_study_or_report_names_the_columns_left_out(tmp_path):
    (tmp_path / "road.csv").write_text("speed,delay_ms,network,technology,\n9,20,a,4,7\n")
    with pytest.warns(UserWarning, match="road.csv: columns not read: speed, technology, 5"):
        read_traces([tmp_path / "road.csv"])


@pytest.mark.parametrize(
    "row", ["#2,900", "Total:,900", "\tAvg,900", "Max,900", "Std dev,9", ",Mean"]
)
def test_rows_that_could_pass_for_data_are_left_out_and_counted(read, row):
    trace = read(f"t,delay_s\n1,2\n{row}\n3,4\n")
    assert list(trace["delay_s"]) == [2, 4]
    assert trace.attrs["notes"][-1] == "rows left out, as comments or totals: 1"


@pytest.mark.parametrize("batch_rows", [1, 2, 3, 200])
def test_batches_change_neither_values_nor_line_numbers(read, monkeypatch, batch_rows):
    monkeypatch.setattr(csv_file, "_BATCH_ROWS", batch_rows)
    text = 'n,delay_s\na,1\nb,2e0\n"c\nd",3\n\n# e\nf,4,\ng,.5\nTotal,9\nn,delay_s\nh,6\n'
    assert list(read(text)["delay_s"]) == [1, 2, 3, 4, 0.5, 6]
    with pytest.raises(InputError, match="line 13, column 'delay_s': -7"):
        read(text + "i,-7\n")


def test_numbered_paths_are_networks(read):
    assert list(read("p1_rtt_ms,p2_rtt_ms,p99_rtt_ms\n1,2,3\n")["network"]) == ["p1", "p2"]


def test_the_hint_for_a_statistic_keeps_its_kpi(read):
    with pytest.raises(InputError, match=r"--column median_rtt_ms=rtt_ms$"):
        read("median_rtt_ms,t\n1,2\n")


@pytest.mark.parametrize("text", ["1,2.5\n2,4\n", "1;2,5\n2;4\n", "# a b\n1 2.5\n2 4\n"])
def test_without_a_header_columns_are_named_by_position(read, text):
    trace = read(text, columns={"2": "throughput_mbps"})
    assert list(trace["throughput_mbps"]) == [2.5, 4]
    assert "no header" in trace.attrs["notes"][0]


def test_two_spellings_of_an_accent_are_one_network(read):
    assert list(read("network,delay_s\ncaf\xe9,1\ncafe\u0301,2\n")["network"]) == ["café"] * 2


def test_the_users_own_marks_for_missing_values(read, tmp_path):
    trace = read("delay_s\n2\n-1.0\nTimeout\n999\n", missing=[-1, "timeout", "999"])
    assert list(trace["delay_s"]) == [2]
    pd.DataFrame({"delay_s": [2, -1]}).to_parquet(tmp_path / "trace.parquet")
    assert list(read_trace(tmp_path / "trace.parquet", missing=-1)["delay_s"]) == [2]


@pytest.mark.parametrize(
    "text",
    [
        "Ping loss\n3\n",
        "delay_ms,Latency [$ms]\n3,4\n",
        "delay_ms\n3\n-1\n",
        "t,delay_ms\n1,3\n2,didn't answer\n",
        "1,3\n2,4\n",
    ],
)
def test_a_hint_can_be_pasted_into_a_shell(read, tmp_path, text):
    with pytest.raises(InputError) as refusal:
        read(text)
    hint = shlex.split("--" + str(refusal.value).rpartition(" --")[2])
    assert CliRunner().invoke(app, ["fit", str(tmp_path / "trace.csv"), *hint]).exit_code == 0


def test_a_drive_test_log(read):
    trace = read(
        "NetworkMode,DL_bitrate,UL_bitrate,State,PINGAVG,PINGMAX,PINGLOSS\n"
        "LTE,8000,90,D,80,99,19\nLTE,0,0,I,-,-,-\nHSPA+,500,9,D,-,-,-\n"
    )
    assert list(trace["network"]) == ["LTE", "HSPA+"]
    expected = np.array([[8, 0.04, 0.1], [0.5, np.nan, np.nan]])
    assert kpis(trace) == pytest.approx(expected, nan_ok=True)


def test_our_own_results(tmp_path, read):
    flows = pd.DataFrame(
        [
            ("live-video", "lte", True, 3.0, 2.8, 0.04, 0.0),
            ("voice-call", "lte", True, 0.01, 0.01, 0.06, 0.0),
            ("live-video", "lte", True, 3.0, 0.0, np.nan, 1.0),
            ("live-video", "lte", False, 3.0, 0.0, np.nan, 1.0),
            ("live-video", None, False, 3.0, 0.0, np.nan, 1.0),
        ],
        columns=["traffic_type", "network", "available", "offered_mbps", *KPIS],
    )
    folder = tmp_path / "run"
    save(Result(new_manifest("run"), {"flows": flows}), folder)
    for trace in (read_trace(folder), read_trace(folder / "flows.parquet"), read(flows.to_csv())):
        fits = fit_traces(trace)
        assert list(fits["samples"]) == [1, 2, 2]
        assert list(fits["mean"]) == pytest.approx([2.8, 0.05, 0])
        assert fits["silent_share"][0] == pytest.approx(1 / 3)
    save(Result(new_manifest("run", complete=False), {"flows": flows}), folder, overwrite=True)
    with pytest.raises(InputError, match="incomplete"):
        read_trace(folder)


@needs_data
def test_the_public_traces():
    files = sorted(DATA.glob("ucc-*/*.csv"))
    assert files
    for path in files:
        raw = pd.read_csv(path, na_values="-").query("State == 'D'").groupby("NetworkMode")
        means = fit_traces(read_trace(path)).pivot(index="network", columns="kpi", values="mean")
        assert list(means["throughput_mbps"]) == pytest.approx(list(raw.DL_bitrate.mean() / 1e3))
        if "5g" in path.parent.name:
            pings = list(raw.PINGAVG.mean() / 2e3)
            assert list(means["delay_s"]) == pytest.approx(pings, nan_ok=True)
        else:
            assert means["delay_s"].isna().all()
    path = DATA / "smartexp3" / "scenario3a.csv"
    means = read_trace(path).groupby("network")["throughput_mbps"].mean()
    assert list(means[["WiFi", "Cellular"]]) == pytest.approx(list(pd.read_csv(path).mean())[1:])


def test_the_fit_command(tmp_path):
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for path in paths:
        path.write_text(PLAIN.replace("wifi", "=$a_{$"))
    command = ["fit", *map(str, paths), "--pool", "--out", str(tmp_path / "out")]
    output = CliRunner().invoke(app, command, catch_exceptions=False).output
    assert "inverse Gaussian(mean 13.58" in output and "not measured" in output
    assert list(load(tmp_path / "out").fits["samples"]) == [2, 2, 2, 2, 0, 2]
    assert "'=$a_{$" in (tmp_path / "out" / "fits.csv").read_text()
    assert (tmp_path / "out" / "fits.pdf").read_bytes().startswith(b"%PDF")
    assert "--overwrite" in CliRunner().invoke(app, command).output
    only = CliRunner().invoke(app, ["fit", str(paths[0]), "--network", "LTE"]).output
    assert "lte" in only and "=$a" not in only


def mutated(text, rng):
    pieces = [*',;\t"\n\r.-#% 0e9', "\0", "é", "nan", "1e999", "Total", "\n\n", HEADER, ""]
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 0, 1, 3]) :]
    return text


def test_damaged_traces_are_read_or_get_one_line(read):
    accepted = 0
    for rng in map(random.Random, range(400)):
        text = PLAIN + ROWS
        text = mutated(rng.choice([text, text.replace(",", ";").replace(".", ",")]), rng)
        try:
            trace = read(text)
        except InputError as error:
            assert "\n" not in str(error), text
        else:
            assert not (kpis(trace) < 0).any() and not (trace["loss_rate"] > 1).any()
            accepted += 1
    assert 50 < accepted < 400


def test_damaged_tables_are_read_or_get_one_line(tmp_path):
    path, rng, refused = tmp_path / "table.csv", random.Random(0), 0
    for _ in range(400):
        path.write_bytes(mutated(DEFAULT_TABLE_PATH.read_text(), rng).encode())
        try:
            table = read_mos_table(path)
        except InputError as error:
            assert "\n" not in str(error)
            refused += 1
        else:
            row = table.rows[0]
            assert 1 <= table.score(row.traffic_type, 1.0, 0.1, 0.0, row.technology) <= 5
    assert 100 < refused < 400


def test_damaged_parquet_is_read_or_gets_one_line(tmp_path):
    path, rng, refused = tmp_path / "flows.parquet", random.Random(0), 0
    content = pd.DataFrame({"network": ["a", "b"], "delay_s": [0.1, 0.2]}).to_parquet()
    for _ in range(200):
        damaged = bytearray(content)
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        path.write_bytes(damaged)
        try:
            assert (read_trace(path)["delay_s"] >= 0).all()
        except InputError as error:
            assert "\n" not in str(error)
            refused += 1
    assert refused
