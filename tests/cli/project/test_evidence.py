"""data/evidence.txt names only what exists, since a misspelt row would just lose its link."""

import re
import unittest

from support import CHECKOUT

DATA = CHECKOUT / "data"
TEXT = re.sub(r"\n    ", " ", (DATA / "evidence.txt").read_text())
LINES = re.findall(r"(?m)^(\w+) (?:(\w+) )?= (.*)", TEXT)


def listed(wanted):
    return {item.strip() for key, _, items in LINES if key == wanted for item in items.split("|")}


def stanzas(kind, text):
    return set(re.findall(rf"(?m)^\[{kind} (.*)\]$", text))


class Evidence(unittest.TestCase):
    def test_its_metrics_are_in_the_catalogue(self):
        known = set()
        for file in (DATA / "metrics").rglob("*.txt"):
            for table, body in re.findall(r"(?ms)^\[table (\S+)\](.*?)(?=^\[table |\Z)",
                                          file.read_text()):
                known |= {f"{table} {name}" for name in stanzas("metric", body)}
        self.assertGreater(len(listed("metrics")), 50)
        self.assertEqual(listed("metrics") - known, set())

    def test_its_columns_are_in_the_list_of_kernels(self):
        keys = re.findall(r'\{\{"(\w+)"', (CHECKOUT / "src/report/views/kernels.c").read_text())
        self.assertEqual(listed("launch") - set(keys), set())

    def test_its_rules_resources_and_values_exist(self):
        rules = (DATA / "rules.txt").read_text()
        inputs = stanzas("metric", (DATA / "diagnosis.txt").read_text())
        values = set(re.findall(r"\w+", rules + (DATA / "phrases.txt").read_text()))
        self.assertEqual(stanzas("rule", TEXT) - stanzas("rule", rules), set())
        self.assertEqual(stanzas("resource", TEXT) - inputs, set())
        self.assertEqual({value for _, value, _ in LINES if value} - values, set())

    def test_every_rule_on_counters_or_launches_has_figures(self):
        table = (CHECKOUT / "src/analysis/diagnosis/rule_table.c").read_text()
        rows = re.findall(r'\{"(\S+)", +WP_FROM_(?:COUNTERS|GRID|SCRATCH|REGISTERS),(.*)', table)
        # A verdict has the figures of its resource.
        rules = {rule for rule, checks in rows if ".verdict " not in checks}
        self.assertGreater(len(rules), 20)
        self.assertEqual(rules - stanzas("rule", TEXT), set())
