"""Tables in pyarrow, polars and DuckDB."""

import gc
import json
import pickle

import duckdb
import polars
import pyarrow
import waveprof
from jobs import slow_training
from models import Model
from package_case import PackageCase

# In each of four steps, the two ranks multiply for 1 ms and for 2.5 ms.
PRODUCTS = ("select rank, sum(duration_ns) from launches where name like 'Cijk%' "
            "group by 1 order by 1")
PRODUCTS_NS = [(0, 4e6), (1, 10e6)]


class Readers(PackageCase):
    def setUp(self):
        super().setUp()
        self.job = self.path(slow_training())

    def test_every_table_is_pyarrow_s_and_has_the_same_cells_without_it(self):
        profile = waveprof.open(self.job)
        tables = {name: profile.table(name) for name in profile.tables}
        self.hide_pyarrow()
        for name, table in tables.items():
            table.validate(full=True)
            self.assertIsInstance(table, pyarrow.Table)
            self.assertIsInstance(profile.table(name), waveprof.Table)
            self.assertEqual(profile.table(name).to_pydict(), table.to_pydict(), name)

    def test_a_table_outlives_its_profile_and_can_be_pickled(self):
        launches = waveprof.open(self.job).table("dispatches")
        gc.collect()
        self.assertEqual(duckdb.sql(PRODUCTS).fetchall(), PRODUCTS_NS)
        self.assertEqual(pickle.loads(pickle.dumps(launches)), launches)

    def test_pyarrow_takes_a_capsule_whose_table_is_gone(self):
        self.hide_pyarrow()
        capsule = waveprof.open(self.job).table("steps").__arrow_c_stream__()
        gc.collect()
        self.doCleanups()
        self.assertEqual(pyarrow.RecordBatchReader._import_from_c_capsule(capsule).read_all()
                         .column("step").to_pylist(), [1, 2, 3, 4])

    def test_polars_and_duckdb_need_no_pyarrow(self):
        printed = self.python("-c", f"""if True:
            import sys
            sys.modules["pyarrow"] = None
            import duckdb, polars, waveprof
            launches = waveprof.open({str(self.job)!r}).table("dispatches")
            for _ in range(2):
                print(duckdb.sql({PRODUCTS!r}).fetchall())
            polars.DataFrame(launches).write_parquet("launches.parquet")""")
        self.assertEqual(printed, f"{PRODUCTS_NS}\n" * 2)
        self.assertEqual(polars.read_parquet(self.root / "launches.parquet").to_dicts(),
                         waveprof.open(self.job).table("dispatches").to_pylist())

    def joining(self, us):
        """The first input of cat is a list of tensors, so its shapes are deeper than the others."""
        model = Model()
        for _ in range(30):
            with model.op("aten::cat", **{"Input Dims": [[[64, 64], [64, 64]], [2]]}):
                model.kernel("CatArrayBatchedCopy", us)
            model.mm(4096, 4095, 4096, us=10 * us)
        return waveprof.open(self.path(model.files()))

    def test_findings_become_a_data_frame_that_joins_the_operators(self):
        profile = self.joining(2000)
        polars.DataFrame(profile.findings()).write_parquet(self.root / "findings.parquet")
        found = polars.read_parquet(self.root / "findings.parquet").join(
            polars.DataFrame(profile.table("operators")), left_on="input_dims_json",
            right_on="input_dims").sort("operator")
        self.assertEqual(found["operator"].to_list(), ["aten::cat", "aten::mm"])
        self.assertEqual(json.loads(found["input_dims_json"][0]), [[[64, 64], [64, 64]], [2]])

    def test_the_rows_of_a_diff_become_a_data_frame(self):
        columns = waveprof.diff(self.joining(100), self.joining(200)).operators.to_pydict()
        self.assertEqual(
            polars.DataFrame(columns).select("input_dims", "new_ns").sort("new_ns").rows(),
            [("[[[64,64],[64,64]],[2]]", 6e6), ("[[4096,4096],[4096,4095]]", 60e6)])
        self.assertEqual(pyarrow.table(columns).to_pydict(), columns)

    def test_a_column_or_a_cell_is_a_filter(self):
        names = waveprof.open(self.job).table("kernels")["name"]
        for given, count in (names[:2], 2), (names[0], 1):
            self.assertEqual(waveprof.open(self.job, kernel=given).table("kernels")["name"],
                             names[:count])

    def test_metrics_become_a_data_frame(self):
        metrics = waveprof.open(self.root / self.sample()).metrics()
        self.assertEqual(polars.DataFrame(metrics)["value"].to_list(),
                         [metric.value for metric in metrics])
