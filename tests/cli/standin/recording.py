"""A wide-form workload of rocprof-compute, read for replay."""

import csv
import os
import re
from collections import Counter
from decimal import Decimal

LEVEL_FILE = re.compile(r"(SQC?_\w*LEVEL\w*)\.csv")
LAUNCH_COLUMNS = dict(grid="Grid_Size", workgroup="Workgroup_Size", lds="LDS_Per_Workgroup",
                      scratch="Scratch_Per_Workitem", vgpr="Arch_VGPR", agpr="Accum_VGPR",
                      sgpr="SGPR")


def own_name(row):
    return re.sub(r"( \[clone \.kd\]| \(\.kd\)|\.kd)$", "", row["Kernel_Name"])


def keyed(rows):
    seen = Counter()
    for row in rows:
        shape = own_name(row), Decimal(row["Grid_Size"])
        seen[shape] += 1
        yield (shape, seen[shape]), row


class Recording:
    def __init__(self, directory):
        self.directory = directory
        self.system = self.read("sysinfo.csv")[0]
        self.rows = self.read("pmc_perf.csv")
        self.gpus = sorted({int(Decimal(row["GPU_ID"])) for row in self.rows})

    def read(self, name):
        csv.field_size_limit(1 << 24)
        with open(os.path.join(self.directory, name), newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def launches(self):
        for number, row in enumerate(self.rows):
            yield dict(
                name=own_name(row), row=number, gpu=self.gpus.index(int(Decimal(row["GPU_ID"]))),
                ns=int(Decimal(row["End_Timestamp"]) - Decimal(row["Start_Timestamp"])),
                **{key: int(Decimal(row[column]))
                   for key, column in LAUNCH_COLUMNS.items() if row.get(column)})

    def counters(self):
        """For each dispatch, the text of its values by name. Level sums are named X_ACCUM."""
        merged = {key: dict(row, SQ_ACCUM_PREV_HIRES="") for key, row in keyed(self.rows)}
        for level in filter(None, map(LEVEL_FILE.fullmatch, sorted(os.listdir(self.directory)))):
            for key, row in keyed(self.read(level[0])):
                if key in merged:
                    row[level[1] + "_ACCUM"] = row.pop("SQ_ACCUM_PREV_HIRES", "")
                    merged[key] = {**row, **merged[key]}
        return [{name: text for name, text in row.items() if text not in ("", "None", None)}
                for row in merged.values()]
