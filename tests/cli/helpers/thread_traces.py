"""Writes made-up thread traces as rocprofv3 does, by running waves through a list of instructions.

    code = [op("global_load_dword v1, v[2:3], off", "k.hip:5"),
            loop(10, op("s_waitcnt vmcnt(0)", "k.hip:7", stall=400), op("v_add_f32 v0, v0, v1")),
            op("s_endpgm")]
    write_trace(directory, {"_Z1kv": code})
"""

import csv
import json
from dataclasses import dataclass
from pathlib import Path

FIRST_OFFSET = 0x1600
HEADER = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, Idle"
COLUMNS = ["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"]
IDLE, EXECUTING, WAITING, STALLED = 1, 2, 3, 4


@dataclass
class Op:
    text: str
    place: str
    stall: int
    latency: int
    idle: int
    runs: bool


@dataclass
class Loop:
    trips: int
    body: list
    place: str


def op(text, place="", stall=0, latency=None, idle=0, runs=True):
    """The cycles are those of each execution. The latency includes the stall."""
    if latency is None:
        latency = stall if text.startswith("s_wait") and stall else stall + 4
    return Op(text, place, stall, latency, idle, runs)


def loop(trips, *body, place=""):
    """The branch back is added."""
    return Loop(trips, list(body), place)


def lay_out(code, ops):
    """Appends the instructions, which take 4 bytes each, and returns the way of one wave."""
    way = []
    for item in code:
        first = len(ops)
        if isinstance(item, Loop):
            turn = lay_out(item.body, ops)
            ops.append(op(f"s_cbranch_scc1 {65536 + first - len(ops) - 1}", item.place))
            way += (turn + [len(ops) - 1]) * item.trips
        else:
            ops.append(item)
            way += [first] * item.runs
    return way


def category(text):
    kinds = [("s_load", 1), (("s_wait", "s_nop"), 9), ("s_endpgm", 11), ("s_cbranch", 7), ("s_", 2),
             (("global", "buffer", "scratch"), 3), ("flat", 4), ("ds_", 5), ("", 6)]
    return next(number for prefix, number in kinds if text.startswith(prefix))


def run_wave(way, ops, begin, simd, slot):
    instructions, timeline, time = [], [], begin
    for index in way:
        own = ops[index]
        time += own.idle
        instructions.append([time, category(own.text), own.stall, own.latency, index])
        time += own.latency
        held = WAITING if own.text.startswith(("s_wait", "s_barrier")) else STALLED
        timeline += [[IDLE, own.idle], [held, own.stall], [EXECUTING, own.latency - own.stall]]
    return dict(duration=time - begin, name="SE0", num_insts=len(way), num_stitched=len(way),
                wave=dict(begin=begin, cu=1, end=time, id=0, instructions=instructions, simd=simd,
                          slot=slot, timeline=[run for run in timeline if run[1]], waitcnt=None))


def write_json(path, value):
    path.write_text(json.dumps(value, separators=(",", ":"), sort_keys=True))


def write_snapshots(directory, sources):
    tree = {}
    for number, (recorded, text) in enumerate(sources.items()):
        *folders, name = Path(recorded).parts
        branch = tree
        for folder in folders:
            branch = branch.setdefault(folder, {})
        branch[name] = f"source_{number}_{name}"
        (directory / branch[name]).write_text(text)
    write_json(directory / "snapshots.json", tree)


def write_trace(directory, functions, waves=4, dispatch=1, agent=7001, gfxip=9, table=True, ui=True,
                sources=None, code_object=2, cut_after=None):
    """Writes the table and the directory, and returns their paths.

    `functions` maps symbols to their code; each is run by `waves` waves, which begin at once and
    fill four SIMDs evenly. `sources` maps recorded paths to their text. With `cut_after`, the last
    wave stops after so many instructions.
    """
    name = f"ui_output_agent_{agent}_dispatch_{dispatch}"
    table_path, ui_path = Path(directory, f"stats_{name}.csv"), Path(directory, name)
    ops, rows, files, begin = [], [], {}, 1000
    for number, (symbol, code) in enumerate(functions.items()):
        first = len(ops)
        ops.append(None)
        way = lay_out(code, ops)
        address = FIRST_OFFSET + 4 * (first - number)
        rows.append([f"; {symbol}", 0, first, "", code_object, address, 0, 0, 0, 0])
        rows += [[own.text, 0, first + 1 + i, own.place, code_object, address + 4 * i, 0, 0, 0, 0]
                 for i, own in enumerate(ops[first + 1:])]
        for w in range(waves):
            own_way = way[:cut_after] if w == waves - 1 else way
            files[w % 4, w // 4, number] = run_wave(own_way, ops, begin, w % 4, w // 4)
            for index in own_way:
                counts = 1, ops[index].latency, ops[index].stall, ops[index].idle
                rows[index][6:] = map(sum, zip(rows[index][6:], counts))
        begin = max([begin] + [file["wave"]["end"] for file in files.values()])
    Path(directory).mkdir(parents=True, exist_ok=True)
    if table:
        with table_path.open("w", newline="") as out:
            writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
            writer.writerows([COLUMNS] + [[*row[4:6], row[0], *row[6:], row[3]] for row in rows])
    if ui:
        ui_path.mkdir()
        names = {}
        for (simd, slot, ordinal), file in files.items():
            wave_name = f"se0_sm{simd}_sl{slot}_wv{ordinal}.json"
            write_json(ui_path / wave_name, file)
            slots = names.setdefault("0", {}).setdefault(str(simd), {})
            slots.setdefault(str(slot), {})[str(ordinal)] = [
                wave_name, file["wave"]["begin"], file["wave"]["end"]]
        write_json(ui_path / "code.json", dict(code=rows or None, header=HEADER, version="3.0.0"))
        write_json(ui_path / "filenames.json", dict(
            counter_names=[], gfxip=gfxip, gfxv="vega" if gfxip == 9 else "navi",
            global_begin_time=0, version="3.0.0", wave_filenames=names or None))
        if sources:
            write_snapshots(ui_path, sources)
    return table_path, ui_path


def waiting_loop(line_of_work):
    """Each turn loads on line 1 of k.hip, and waits for that on line 2."""
    return [loop(100, op("global_load_dwordx4 v[4:7], v0, s[0:1]", "k.hip:1"),
                 op("s_waitcnt vmcnt(0)", "k.hip:2", stall=400),
                 *[op("v_fma_f32 v1, v4, v5, v1", f"k.hip:{line_of_work}")] * 20),
            op("s_endpgm")]
