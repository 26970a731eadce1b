#include "analysis/device.h"

#include <assert.h>
#include <math.h>

#include "base/text/spelling.h"
#include "gpu/target_facts.h"

enum {
    MIN_CDNA_UNITS = 38, /* one die of an MI300X */
    MIN_RDNA_UNITS = 16
};

/* With no sign of the family, the commonest Instinct is as good as any. */
static const char *likely_target(const struct wp_profile *profile)
{
    return wp_launches_look_like_rdna(profile) ? WP_USUAL_RDNA_TARGET : WP_USUAL_TARGET;
}

/* The profiler stopped recording half of the VGPRs in the release after ROCm 7.2. */
static bool predates_vgpr_fix(const struct wp_system *system)
{
    return wp_compare_release(system, 7, 3) == WP_RELEASE_EARLIER;
}

static enum wp_register_quality register_quality(const struct wp_profile *profile,
                                                 const struct wp_core *core)
{
    bool has_vgprs = false;
    bool has_agpr_column = false;
    bool has_agprs = false;
    bool has_odd_count = false;
    for (size_t i = 0; i < profile->launch_configs.keys.count; i++) {
        const struct wp_launch_config *launch = wp_launch_config_at(profile, i);
        if (wp_code_of(profile, launch->kernel))
            continue;
        has_vgprs |= launch->vgprs != WP_NONE;
        has_agpr_column |= launch->agprs != WP_NONE;
        has_agprs |= launch->agprs != WP_NONE && launch->agprs > 0;
        has_odd_count |= launch->vgprs != WP_NONE && launch->vgprs % 8 != 0;
    }
    if (!has_vgprs)
        return WP_REGISTERS_AS_RECORDED;
    if (profile->counts_vgprs_in_fours)
        return core->vgpr_granule > 4 ? WP_REGISTERS_HALVED : WP_REGISTERS_AS_RECORDED;
    if (wp_target_has_trait(wp_span_of(core->name), WP_MAY_RECORD_HALF_THE_VGPRS) && !has_agprs)
        return has_odd_count || predates_vgpr_fix(&profile->system) ? WP_REGISTERS_HALVED
                                                                    : WP_REGISTERS_MAYBE_HALVED;
    return core->agprs == WP_AGPRS_SHARED && !has_agpr_column ? WP_REGISTERS_LACK_AGPRS
                                                              : WP_REGISTERS_AS_RECORDED;
}

static void find_sustained(const struct wp_profile *profile, struct wp_device *device)
{
    const struct wp_system *system = &profile->system;
    device->sustained_gbs = wp_profile_roof(profile, wp_span_of("HBMBw"));
    device->sustained_origin = "measured";
    if (device->sustained_gbs > 0)
        return;
    /* A partition's bandwidth scales with its share of the memory. */
    double share = system->chip ? system->chip->sustained_gbs / system->chip->bandwidth_gbs : NAN;
    device->sustained_gbs =
        system->constants[WP_HBM_BW].value * (isnan(share) ? WP_SUSTAINED_SHARE : share);
    device->is_sustained_assumed = isnan(share);
    device->sustained_origin = isnan(share) ? "75 % of the data sheet" : "usual for the model";
}

struct wp_device wp_device_of(const struct wp_profile *profile, const struct wp_hardware *hardware)
{
    const struct wp_system *system = &profile->system;
    const struct wp_chip *chip = system->chip;
    bool is_foreign = wp_system_is_foreign(system);
    enum wp_api native_api = is_foreign ? WP_API_CUDA : WP_API_HIP;
    struct wp_device device = {.api = wp_system_runs_opencl(system) ? WP_API_OPENCL : native_api,
                               .is_foreign = is_foreign,
                               .is_apu = strcmp(wp_system_fact(system, "unified_memory"), "1") == 0,
                               .link = wp_host_link_of(profile, hardware),
                               .profile = profile,
                               .hardware = hardware};
    find_sustained(profile, &device);
    if (is_foreign) {
        device.nvidia = wp_nvidia_gpu_of(hardware, system);
        device.is_apu |= device.nvidia.is_apu;
        return device;
    }
    const char *target = chip && system->chip_is_certain ? chip->target : system->target;
    if (!target[0])
        target = device.assumed = likely_target(profile);
    device.has_infinity_cache =
        !device.assumed && wp_target_has_trait(wp_span_of(target), WP_HAS_INFINITY_CACHE);
    device.core = wp_hardware_core(hardware, wp_span_of(target));
    if (!device.core)
        return device;
    bool is_rdna = device.core->wave_size == 32;
    double cus = system->constants[WP_CU_PER_GPU].value;
    device.are_units_known = cus > 0;
    if (cus > 0)
        device.units = ceil(cus / (is_rdna ? 2 : 1));
    else
        device.units = is_rdna ? MIN_RDNA_UNITS : MIN_CDNA_UNITS;
    device.is_apu |= (chip && chip->is_apu) || wp_words_have(device.core->apus, wp_span_of(target));
    device.registers = register_quality(profile, device.core);
    return device;
}

enum wp_register_quality wp_register_quality_of(const struct wp_device *device, uint32_t kernel)
{
    return wp_code_of(device->profile, kernel) ? WP_REGISTERS_AS_RECORDED : device->registers;
}

bool wp_may_count_vgprs_as_agprs(const struct wp_device *device, uint32_t kernel, double vgprs,
                                 double agprs)
{
    return vgprs <= WP_VGPR_WRAP && agprs >= WP_VGPR_WRAP && device->core &&
           device->core->agprs == WP_AGPRS_SHARED && !wp_code_of(device->profile, kernel);
}

const char *wp_register_caveat(const struct wp_device *device, uint32_t kernel, double vgprs,
                               double agprs)
{
    static const char *const caveats[] = {
        [WP_REGISTERS_AS_RECORDED] = NULL,
        [WP_REGISTERS_LACK_AGPRS] = "the profiler left out the AGPRs, so occupancy may be lower",
        [WP_REGISTERS_HALVED] = "the profiler recorded half of the registers; occupancy counts all",
        [WP_REGISTERS_MAYBE_HALVED] =
            "some profilers record half of gfx950's registers; occupancy spans both readings",
    };
    if (wp_may_count_vgprs_as_agprs(device, kernel, vgprs, agprs))
        return "the profiler may have counted 128 VGPRs as AGPRs; their sum is right";
    return caveats[wp_register_quality_of(device, kernel)];
}

uint32_t wp_launch_wave_size(const struct wp_device *device, const struct wp_launch_config *launch)
{
    assert(device->core);
    return launch->wave_size == 64 ? 64 : device->core->wave_size;
}

static uint32_t or_zero(uint32_t amount)
{
    return amount == WP_NONE ? 0 : amount;
}

bool wp_launch_demand(const struct wp_device *device, const struct wp_launch_config *launch,
                      struct wp_demand *demand)
{
    enum {
        SGPR_ROUNDING = 16
    };
    const struct wp_core *core = device->core;
    const struct wp_kernel_code *code = wp_code_of_launch(device->profile, launch);
    if (wp_ran_on_other_gpu(device->profile, launch->kernel))
        return false;
    if (core && code)
        return wp_code_demand(core, code, or_zero(launch->workgroup), launch->lds_bytes, demand);
    if (!core || launch->vgprs > UINT16_MAX || launch->workgroup == WP_NONE)
        return false;
    /* On gfx908 the AGPR column only repeats the other. */
    *demand = (struct wp_demand){
        .workgroup = launch->workgroup,
        .wave_size = wp_launch_wave_size(device, launch),
        .vgprs = launch->vgprs,
        .agprs = core->agprs == WP_AGPRS_SHARED ? or_zero(launch->agprs) : 0,
        .sgprs = WP_MAX(or_zero(launch->sgprs), SGPR_ROUNDING) - SGPR_ROUNDING + 1,
        .lds_bytes = or_zero(launch->lds_bytes)};
    bool is_wave64_on_rdna = demand->wave_size != core->wave_size;
    if (device->registers == WP_REGISTERS_HALVED && !is_wave64_on_rdna)
        demand->vgprs *= 2;
    /* Only the sum counts, but as recorded there may be more AGPRs than a wave can have. */
    if (wp_may_count_vgprs_as_agprs(device, launch->kernel, demand->vgprs, demand->agprs)) {
        demand->vgprs += WP_VGPR_WRAP;
        demand->agprs -= WP_VGPR_WRAP;
    }
    struct wp_error ignored;
    return wp_check_demand(core, *demand, &ignored) == WP_OK;
}
