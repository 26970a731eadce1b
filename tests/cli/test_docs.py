"""The manual says what the program does."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.path.abspath(os.environ["WAVEPROF"])
MAKE_SAMPLE = os.path.abspath(os.environ["WAVEPROF_MAKE_SAMPLE"])


def fenced(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S).group(1)


class Manual(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name)
        (self.root / "build").mkdir()
        subprocess.run([MAKE_SAMPLE, self.root / "build/sample"], check=True)

    def waveprof(self, *words):
        return subprocess.run([PROGRAM, *words], cwd=self.root, check=True, encoding="utf-8",
                              stdout=subprocess.PIPE, env={**os.environ, "COLUMNS": "80"}).stdout

    def test_reference_pages_are_those_that_the_data_gives(self):
        subprocess.run([ROOT / "scripts/generate-docs", PROGRAM, self.root / "pages"], check=True)
        pages = sorted((self.root / "pages").iterdir())
        self.assertEqual(len(pages), 4)
        for page in pages:
            kept = ROOT / "docs/reference" / page.name
            self.assertTrue(page.read_bytes() == kept.read_bytes(),
                            f"{kept} is stale: run scripts/generate-docs")

    def test_findings_page_shows_the_real_output(self):
        command, _, shown = fenced("docs/diagnosis.md", "console").partition("\n")
        self.assertEqual(self.waveprof(*command.split()[2:]), shown)

    def test_roofline_page_shows_the_real_output(self):
        command, _, shown = fenced("docs/roofline.md", "console").partition("\n")
        self.assertEqual(self.waveprof(*command.split()[2:]), shown)

    def test_example_metric_file_gives_a_value(self):
        (self.root / "mine.txt").write_text(fenced("docs/custom-metrics.md", "ini"))
        shown = self.waveprof("metrics", "build/sample", "--metrics-file", "mine.txt", "-b", "99")
        self.assertRegex(shown, r"Arithmetic per access +\d")

    def test_links_lead_somewhere(self):
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
            for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")
