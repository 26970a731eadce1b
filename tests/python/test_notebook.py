"""The example notebook in a real kernel, and the code of the manual's page."""

import re

import nbclient
import nbformat
from jobs import slow_training
from package_case import PackageCase
from support import CHECKOUT
from traitlets.config import Config

NOTEBOOK = CHECKOUT / "examples/slow_job.ipynb"


class Examples(PackageCase):
    def test_the_notebook_is_stored_without_outputs(self):
        notebook = nbformat.read(NOTEBOOK, as_version=4)
        nbformat.validate(notebook)
        self.assertEqual([cell for cell in notebook.cells if cell.get("outputs")], [])

    def test_the_notebook_finds_the_late_rank_and_the_gain_of_its_fix(self):
        self.set_variables(HOME=str(self.root), TMPDIR=str(self.root))
        notebook = nbformat.read(NOTEBOOK, as_version=4)
        sockets = Config(KernelManager=dict(transport="ipc", ip=str(self.root / "kernel")))
        nbclient.execute(notebook, cwd=self.root, timeout=120, config=sockets)
        outputs = {cell.id: "".join(output.get("text") or output.data.get("text/html", "")
                                    for output in cell.outputs)
                   for cell in notebook.cells if cell.cell_type == "code"}
        self.assertRegex(outputs["open"], r"(?s)<pre .*Findings, for")
        self.assertRegex(outputs["findings"], r"time\.rank-imbalance .* rank 2\n")
        self.assertIn("<table", outputs["polars"])
        self.assertIn("faster", outputs["diff"])
        self.assertIn("<iframe", outputs["report"])
        self.assertEqual(outputs["job"], "True\n")

    def test_the_code_in_the_manual_runs(self):
        self.sample()
        for name in "traces", "before", "after":
            self.trace(slow_training(), at=name)
        blocks = re.findall(r"^```python\n(.*?)^```", (CHECKOUT / "docs/python.md").read_text(),
                            re.S | re.M)
        self.assertGreaterEqual(len(blocks), 4)
        self.python("-c", "\n".join(blocks))
