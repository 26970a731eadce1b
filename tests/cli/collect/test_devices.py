"""`waveprof devices`, on made-up machines and on real trees."""

import os
import shutil

import machine
from corpus import CORPUS, needs_corpus
from machine import NODES, card, put
from support import Case, csv_rows

REAL_TREES = CORPUS / "topology"
setUpModule = machine.forget_the_real_one


class WithMachine(Case):
    def build(self, *cards):
        shutil.rmtree(self.root / "m", ignore_errors=True)
        machine.write(self.root / "m", cards)

    def devices(self, *options, **variables):
        return self.waveprof("devices", *options, WAVEPROF_SYSROOT="m", **variables)

    def gpus(self, *fields, options=(), **variables):
        rows = csv_rows(self.devices("--format", "csv", *options, **variables))
        return [" ".join(row[field] or "-" for field in fields) for row in rows]

    def saved(self, *options):
        return self.json("devices", "--topology", "m", *options)


class Models(WithMachine):
    def test_chip_id_tells_apart_the_models_of_one_architecture(self):
        self.build(*map(card, ("MI300A", "MI300X", "MI308X", "MI325X")))
        self.assertEqual(
            self.gpus("node", "model", "arch", "cus", "xcds", "compute_partition", "bandwidth_gbs"),
            ["1 MI300A gfx942 228 6 SPX 5324.8", "2 MI300X gfx942 304 8 SPX 5324.8",
             "3 MI308X gfx942 80 4 SPX 5324.8", "4 MI325X gfx942 304 8 SPX 6144"])

    def test_virtual_function_is_the_same_model(self):
        self.build(card("MI325X", device_id=0x74B9))
        self.assertEqual(self.gpus("model"), ["MI325X"])

    def test_peaks_are_those_of_the_data_sheet(self):
        self.build(card("MI300X"))
        (gpu,) = self.saved()["gpus"]
        self.assertEqual(
            [round(gpu[f"{kind}_gflops"] / 1000, 1) for kind in ("fp64", "fp32", "matrix_fp16")],
            [81.7, 163.4, 1307.4])
        self.assertEqual(gpu["memory_bytes"], 192 << 30)
        self.assert_mentions(self.devices(), "MI300X 304 2100 5,325 81.7 163")

    def test_halves_of_an_mi250_are_gpus_without_modes(self):
        self.build(card("MI250X"), card("MI250X"), card("MI250"))
        self.assertEqual(self.gpus("model", "arch", "cus", "card", "compute_partition"),
                         ["MI250X gfx90a 110 0 -", "MI250X gfx90a 110 1 -", "MI250 gfx90a 104 2 -"])
        self.assert_mentions(self.devices(), "one half")

    def test_radeons_that_share_an_id_differ_in_their_cus(self):
        self.build(card("RX 7900 XTX"), card("RX 7900 XT"), card("RX 7900 XT", simd_count=152),
                   card("RX 9070 XT"))
        self.assertEqual(self.gpus("model", "arch", "cus", "shader_engines", "bandwidth_gbs"),
                         ["RX 7900 XTX gfx1100 96 6 960", "RX 7900 XT gfx1100 84 6 800",
                          "- gfx1100 76 6 -", "RX 9070 XT gfx1201 64 4 640"])

    def test_unknown_chip_goes_by_its_product_name_or_its_id(self):
        self.build(card("MI350X", device_id=0x7777, drm=dict(product_name="Prototype 9")),
                   card("MI350X", device_id=0x7778))
        self.assertEqual(self.gpus("model"), ["Prototype 9", "-"])
        self.assert_mentions(self.devices(), "chip 0x7778", "assumed from a like chip")

    def test_old_driver_leaves_the_architecture_to_the_chip_id(self):
        self.build(card("MI100", gfx_target_version=None, num_xcc=None, domain=None))
        self.assertEqual(self.gpus("model", "arch", "xcds"), ["MI100 gfx908 1"])

    def test_memory_clock_is_the_top_level_where_no_bank_tells_it(self):
        self.build(card("MI210", drm=dict(pp_dpm_mclk="S: 19Mhz *\n0: 400Mhz\n1: 1200Mhz")))
        shutil.rmtree(self.root / "m" / NODES / "1/mem_banks")
        self.assertEqual(self.gpus("mclk_mhz", "bandwidth_gbs"), ["1200 1228.8"])


class Partitions(WithMachine):
    def test_partitions_take_the_modes_of_their_own_card(self):
        self.build(card("MI300X", "DPX"), card("MI300A", "TPX", "NPS4"))
        self.assertEqual(
            self.gpus("card", "partition", "cus", "xcds", "compute_partition", "memory_partition"),
            ["0 0 152 4 DPX NPS1", "0 1 152 4 DPX NPS1",
             "1 0 76 2 TPX NPS4", "1 1 76 2 TPX NPS4", "1 2 76 2 TPX NPS4"])
        text = self.devices()
        self.assert_mentions(text, "5 GPUs on 2 cards", "MI300X gfx942 1-2", "MI300A gfx942 3-5")
        self.assertNotIn("derived", text)

    def test_partition_number_may_sit_in_the_top_bits(self):
        self.build(card("MI300X", "DPX"))
        path = self.root / "m" / NODES / "2/properties"
        put(path, path.read_text().replace("location_id 1281", f"location_id {1280 + (1 << 28)}"))
        self.assertEqual(self.gpus("card", "pci_address"), ["0 0000:05:00.0"] * 2)

    def test_cards_may_differ_only_in_their_domain(self):
        self.build(card("MI300A", location_id=512), card("MI300A", location_id=512, domain=1))
        self.assertEqual(self.gpus("card", "pci_address"), ["0 0000:02:00.0", "1 0001:02:00.0"])

    def test_mode_is_derived_where_the_files_are_absent_and_says_so(self):
        for model, modes in (("MI300X", "SPX DPX QPX CPX"), ("MI300A", "SPX TPX CPX"),
                             ("MI308X", "SPX DPX CPX")):
            for mode in modes.split():
                with self.subTest(model=model, mode=mode):
                    self.build(card(model, mode, drm=None))
                    shown = self.saved("--partition", "current")
                    gpu = shown["gpus"][-1]
                    self.assertEqual((gpu["compute_partition"], gpu["memory_partition"]),
                                     (mode, None))
                    self.assertIn("derived", gpu["notes"]["compute_partition"])
                    self.assertEqual(shown["partitions"][0]["available_compute_partitions"], modes)
        self.assert_mentions(self.devices("--partition", "current"), "derived from the XCD count")

    def test_mode_of_an_unknown_chip_is_not_guessed(self):
        self.build(card("MI350X", "DPX", device_id=0x7777, drm=None))
        self.assertEqual(self.gpus("compute_partition"), ["-", "-"])

    def test_memory_mode_divides_the_bandwidth(self):
        self.build(card("MI300X", "CPX", "NPS4"))
        self.assertEqual(set(self.gpus("bandwidth_gbs")), {"1331.2"})

    def test_views_show_the_modes_in_force_and_those_available(self):
        self.build(card("MI300X", "QPX", "NPS4"), card("MI210"))
        self.assert_mentions(self.devices("--partition", "current"),
                             "QPX SPX DPX QPX CPX NPS4 NPS1 NPS4", "only MI300 and later")
        self.assert_mentions(self.devices("--partition", "memory"), "1-4 NPS4 NPS1 NPS4")
        self.assertEqual(
            self.gpus("card", "compute_partition", "in_force", "partitions", "xcds", "cus",
                      options=["--partition", "accelerator"]),
            ["0 SPX no 1 8 304", "0 DPX no 2 4 152", "0 QPX yes 4 2 76", "0 CPX no 8 1 38",
             "1 - - - - -"])

    def test_every_view_fits_a_narrow_terminal_and_has_a_markdown_form(self):
        self.build(card("MI300X", "CPX", drm=None), card("RX 7900 XTX"))
        for view in [], *(["--partition", word] for word in ("current", "memory", "accelerator")):
            for width in 60, 80:
                lines = self.devices(*view, COLUMNS=str(width)).splitlines()
                self.assertLessEqual(max(map(len, lines)), width)
            self.assertIn("| MI300X |", self.devices(*view, "--format", "md"))


class Visibility(WithMachine):
    def test_variables_hide_and_renumber(self):
        self.build(*[card("MI210")] * 4)
        for variables, expected in (
                ({}, "0123"),
                (dict(ROCR_VISIBLE_DEVICES="3,1"), "-1-0"),
                (dict(ROCR_VISIBLE_DEVICES="3,1", HIP_VISIBLE_DEVICES="1"), "-0--"),
                (dict(ROCR_VISIBLE_DEVICES="GPU-f00d000000000002"), "--0-"),
                (dict(HIP_VISIBLE_DEVICES="0", CUDA_VISIBLE_DEVICES="1"), "0---"),
                (dict(CUDA_VISIBLE_DEVICES="1,9,2"), "-0--"),
                (dict(HIP_VISIBLE_DEVICES="-1"), "----"),
                (dict(HIP_VISIBLE_DEVICES="2,01"), "--0-"),
                (dict(HIP_VISIBLE_DEVICES="2,2,0"), "1-0-"),
                (dict(ROCR_VISIBLE_DEVICES="2,2,0"), "--0-"),
                (dict(HIP_VISIBLE_DEVICES="2, 0"), "--0-"),
                (dict(ROCR_VISIBLE_DEVICES="2, 0"), "1-0-"),
                (dict(ROCR_VISIBLE_DEVICES="gpu-F00D000000000001"), "-0--"),
                (dict(ROCR_VISIBLE_DEVICES="GPU-f00d"), "----"),
                (dict(HIP_VISIBLE_DEVICES="GPU-f00d"), "0---"),
                (dict(ROCR_VISIBLE_DEVICES=""), "----")):
            with self.subTest(variables):
                self.assertEqual("".join(self.gpus("visible_index", **variables)), expected)
                self.assertEqual("programs see" in self.stderr, bool(variables))

    def test_variable_of_opencl_hides_nothing_from_hip(self):
        self.build(*[card("MI210")] * 2)
        self.assertEqual(self.gpus("visible_index", GPU_DEVICE_ORDINAL="1"), ["0", "1"])

    def test_gpu_without_its_render_node_has_no_number(self):
        self.build(*[card("MI210")] * 3)
        (self.root / "m/dev/dri/renderD128").unlink()
        self.assertEqual("".join(self.gpus("visible_index")), "-01")
        self.assertIn("programs see only nodes 2, 3", self.stderr)
        self.assertEqual("".join(self.gpus("visible_index", ROCR_VISIBLE_DEVICES="1")), "--0")

    def test_they_do_not_touch_a_saved_tree(self):
        self.build(card())
        self.assertEqual(
            self.gpus("visible_index", options=["--topology", "m"], HIP_VISIBLE_DEVICES="5"), ["0"])


class Trees(WithMachine):
    def test_saved_tree_may_be_named_at_any_level(self):
        self.build(card("MI300X", memory="NPS4"))
        parts = ["m", *NODES.split("/")]
        for level in range(1, len(parts) + 1):
            (gpu,) = self.json("devices", "--topology", "/".join(parts[:level]) + "/")["gpus"]
            self.assertEqual(gpu["memory_partition"], "NPS4")

    def test_class_directory_may_be_a_link_as_in_the_real_sysfs(self):
        self.build(card("MI300X", memory="NPS4"))
        sys = self.root / "m/sys"
        (sys / "devices/virtual/kfd").mkdir(parents=True)
        (sys / "class/kfd/kfd").rename(sys / "devices/virtual/kfd/kfd")
        (sys / "class/kfd/kfd").symlink_to("../../devices/virtual/kfd/kfd")
        self.assertEqual(self.gpus("memory_partition"), ["NPS4"])

    def test_saved_tree_does_not_borrow_this_machines_modes(self):
        self.build(card("MI300X", memory="NPS4"))
        shutil.copytree(self.root / "m" / NODES, self.root / "copy/nodes")
        self.assertEqual(self.gpus("memory_partition", options=["--topology", "copy"]), ["-"])

    def test_no_gpu_fails_for_people_and_is_an_empty_list_for_programs(self):
        self.assertIn("driver is not loaded", self.refusal("devices", WAVEPROF_SYSROOT="m"))
        self.assertEqual(self.gpus("node"), [])
        self.build()
        self.assertIn("no AMD GPU", self.refusal("devices", WAVEPROF_SYSROOT="m"))
        self.assertEqual(self.saved()["gpus"], [])

    def test_what_is_no_tree_is_refused_in_every_format(self):
        put(self.root / "other/file", "")
        for path in "absent", "other", "other/file":
            self.assertIn(path, self.refusal("devices", "--topology", path, "--format", "json"))
        self.assertIn("--topology", self.refusal("devices", "other", status=2))
        self.assertIn("accelerator", self.refusal("devices", "--partition", "all", status=2))

    def test_unreadable_nodes_are_skipped_and_counted(self):
        self.build(card("MI300X", "CPX", drm=None))
        nodes = self.root / "m" / NODES
        put(nodes / "1/properties", "")
        put(nodes / "4/properties", b"\x00\xff" * 9000)
        for number in "56":
            (nodes / number / "properties").unlink()
        os.mkfifo(nodes / "6/properties")
        self.assert_mentions(self.devices(), "4 GPUs on 1 card", "2-3,7-8", "CPX")
        self.assertIn("skipped 4 nodes", self.stderr)

    def test_damaged_figures_cost_only_themselves(self):
        for key in card()["node"].keys() | {"location_id", "unique_id", "drm_render_minor"}:
            for value in None, 0, -1, "", "x", 65535, 2**32, 2**64 - 1, "9" * 30:
                with self.subTest(key=key, value=value):
                    self.build(card(**{key: value}), card("MI210"))
                    shown = self.saved("--partition", "accelerator")
                    self.assertEqual(shown["gpus"][-1]["model"], "MI210")

    def test_control_characters_do_not_reach_the_terminal(self):
        self.build(card(device_id=1, drm=dict(product_name=b"A\x1b[2J\x07\xff" + b"B" * 5000,
                                              current_memory_partition="\x1b[2J",
                                              current_compute_partition="UNKNOWN")))
        for form in "text", "csv", "json", "md":
            for view in [], ["--partition", "current"]:
                self.assertNotRegex(self.devices("--format", form, *view), "[\x07\x1b]")
        self.assertEqual(self.gpus("compute_partition", "memory_partition"), ["- -"])


@needs_corpus
class RealTrees(Case):
    def kinds(self, tree):
        self.gpus = self.json("devices", "--topology", REAL_TREES / tree)["gpus"]
        return {tuple(gpu[key] for key in ("model", "arch", "cus", "xcds", "compute_partition"))
                for gpu in self.gpus}

    def test_eight_mi210(self):
        for tree in "kfd-mi210-xgmi", "kfd-mi210-xgmi/nodes":
            self.assertEqual(self.kinds(tree), {("MI210", "gfx90a", 104, 1, None)})
            self.assertEqual([(gpu["node"], gpu["card"]) for gpu in self.gpus],
                             list(zip(range(2, 10), range(8))))

    def test_mi300x_in_cpx_with_one_partition_missing(self):
        for tree in "kfd-mi300-cpx", "kfd-mi300-cpx/topology":
            self.assertEqual(self.kinds(tree), {("MI300X", "gfx942", 38, 1, "CPX")})
            self.assertEqual([gpu["card"] for gpu in self.gpus], [i // 8 for i in range(63)])

    def test_vega_under_an_old_kernel(self):
        self.assertEqual(self.kinds("kfd-vega"), {(None, None, 64, 1, None)})
        self.assertEqual([(gpu["card"], gpu["mclk_mhz"], gpu["memory_bytes"]) for gpu in self.gpus],
                         [(0, 945, 17163091968), (1, 945, 17163091968)])
