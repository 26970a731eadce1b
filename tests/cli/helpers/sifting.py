"""Compares a reading that drops what the filters do not need with a whole one."""

import json
import re

from support import Case

ALWAYS = dict(WAVEPROF_SIFT_FROM="0")
NEVER = dict(WAVEPROF_SIFT_FROM=str(1 << 60))
PARTLY_KEPT = "Only what the filters need was kept"
LAUNCHES = "SELECT id, kernel, start_ns, grid, range, operator, step_id FROM dispatches ORDER BY id"


class SiftingCase(Case):
    def assert_same(self, *arguments, status=0):
        """Only the note may differ that tells of the sifting."""
        def output(**variables):
            text = self.waveprof(*arguments, status=status, **variables)
            if "json" in arguments:
                text = json.loads(text)
                text["notes"] = [note for note in text["notes"] if PARTLY_KEPT not in str(note)]
            return text, re.sub(f"note: {PARTLY_KEPT}.*\n", "", self.stderr)
        whole = output(**NEVER)
        self.assertEqual(output(**ALWAYS), whole, arguments)
