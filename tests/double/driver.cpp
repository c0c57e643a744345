// The double's entry points, and its rules for contexts, streams, semaphores and launches.

#include "double/driver.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <thread>

#include "base/bits.hpp"
#include "base/platform.hpp"
#include "double/streams.hpp"
#include "driver/api.hpp"
#include "support/process.hpp"

namespace texelink::test {
namespace {

std::unique_ptr<Driver> instance;
thread_local int contexts_pushed = 0;
thread_local std::string current_call;
/// The watchdog is the one thread that only ever polls. Its calls come at any time, so they are not counted.
thread_local bool is_watchdog = true;

struct LoadedPtx : Object {
    std::shared_ptr<const ptx::Module> parsed;
    std::optional<cpu::LoadedModule> loaded;
    std::vector<std::pair<ptx::Signature, std::shared_ptr<const cpu::Program>>> functions;
    int shared_allowed = 48 << 10;
};

CUcontext primary_context() { return reinterpret_cast<CUcontext>(instance.get()); }

template <class T, class Handle>
void destroy(Handle handle) {
    const Object& object = get<T>(handle);
    require(driver().sticky != CUDA_SUCCESS || driver().stream.wait(object.last_task, {}),
            "nothing may be destroyed under work that uses it");
    require(std::ranges::none_of(driver().objects, [&](const auto& other) { return other.second->parent == &object; }),
            "views go before their arrays, and mappings before their imports");
    require(!std::is_base_of_v<Memory, T> || driver().sticky != CUDA_SUCCESS || !driver().held,
            "a free may wait for the stream, so it must not be made behind work that could be endless");
    driver().objects.erase(std::bit_cast<std::uint64_t>(handle));
}

void allocate(CUdeviceptr* out, std::size_t size) {
    auto& made = create<Memory>(out, "cuMemAlloc");
    made.own.assign(size + 4, std::byte{0xcd});
    made.data = made.own.data();
    made.size = size;
}

void allocate_host(void** out, std::size_t size, unsigned /*flags*/) {
    CUdeviceptr handle = 0;
    allocate(&handle, size);
    get<Memory>(handle).pinned = true;
    *out = get<Memory>(handle).data;
}

/// The address of a module's variable is the module's handle, then the variable's index, then an offset of this many
/// bits.
constexpr unsigned variable_offset_bits = 24;

/// The bytes at a device address, which is in an allocation or a module's variable.
std::pair<Object*, std::byte*> device_bytes(CUdeviceptr address, std::size_t size) {
    if (auto* module = find_object<LoadedPtx>(address)) {
        const std::span<std::byte> variable = module->loaded->variable(offset_in(address) >> variable_offset_bits);
        const std::size_t offset = address & low_mask(variable_offset_bits);
        require(offset + size <= variable.size(), "a copy stays inside its variable");
        return {module, variable.data() + offset};
    }
    auto& memory = get<Memory>(address);
    require(offset_in(address) + size <= memory.size, "a copy stays inside its allocation");
    return {&memory, memory.data + offset_in(address)};
}

// Pageable memory is read at once, and pinned memory when the copy runs.
void copy_to_device(CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
    const auto [owner, bytes] = device_bytes(to, size);
    const auto* source = static_cast<const std::byte*>(from);
    const std::vector<std::byte> staged =
        pinned_handle(from) != 0 ? std::vector<std::byte>() : std::vector(source, source + size);
    if (auto* memory = dynamic_cast<Memory*>(owner)) memory->last_sent = staged;
    enqueue(stream, {owner},
            [=, target = bytes] { std::memcpy(target, staged.empty() ? source : staged.data(), size); });
}

void copy_to_host(void* to, CUdeviceptr from, std::size_t size, CUstream stream) {
    const auto [owner, bytes] = device_bytes(from, size);
    enqueue(stream, {owner}, [=, source = bytes] { std::memcpy(to, source, size); });
    finish_if_pageable(to);
}

void copy_on_device(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
    const auto target = device_bytes(to, size);
    const auto source = device_bytes(from, size);
    enqueue(stream, {target.first, source.first}, [=] { std::memcpy(target.second, source.second, size); });
}

void register_host(void* pointer, std::size_t size, unsigned /*flags*/) {
    CUdeviceptr handle = 0;
    auto& made = create<Memory>(&handle, "cuMemHostRegister");
    made.data = static_cast<std::byte*>(pointer);
    made.size = size;
    made.pinned = true;
}

void fill_bytes(CUdeviceptr to, unsigned char value, std::size_t size, CUstream stream) {
    const auto [owner, bytes] = device_bytes(to, size);
    enqueue(stream, {owner}, [=, target = bytes] { std::memset(target, value, size); });
}

void import_semaphore(CUexternalSemaphore* out, const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC* desc) {
    const std::shared_ptr<Export> timeline = export_of(desc->handle.fd);
    require(timeline && timeline->semaphore != VK_NULL_HANDLE && desc->flags == 0,
            "each import needs a fresh descriptor of a semaphore");
    require(desc->type == CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD && driver().settings.timeline_interop,
            "a timeline is imported as one, where that is supported");
    close(desc->handle.fd);
    create<Object>(out, "cuImportExternalSemaphore", nullptr, timeline);
}

void wait_semaphores(const CUexternalSemaphore* semaphores, const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS* parameters,
                     unsigned count, CUstream stream) {
    auto& semaphore = get<Object>(*semaphores);
    const std::uint64_t value = parameters->params.fence.value;
    require(
        count == 1 && parameters->flags == 0 && (value <= semaphore.imported->issued || driver().settings.trusts_waits),
        "a signal must be issued before its wait");
    semaphore.imported->awaited = std::max(semaphore.imported->awaited, value);
    note_wait(stream_of(stream), *semaphore.imported, value);
    enqueue(stream, {&semaphore}, [timeline = semaphore.imported, value] {
        while (!wait_briefly(*timeline, value) && !driver().ending) {
        }
    });
}

void signal_semaphores(const CUexternalSemaphore* semaphores, const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS* parameters,
                       unsigned count, CUstream stream) {
    auto& semaphore = get<Object>(*semaphores);
    const std::uint64_t value = parameters->params.fence.value;
    require(count == 1 && parameters->flags == 0 && value > semaphore.imported->issued, "signal values must increase");
    semaphore.imported->issued = value;
    require_borrowers_joined(stream_of(stream));
    enqueue(stream, {&semaphore}, [timeline = semaphore.imported, value] { signal(*timeline, value); });
}

/// What the assembler of the release says against a module, or nothing.
std::string assembler_errors(std::string_view text) {
    static std::map<std::pair<std::string, std::string>, std::string> verdicts;
    if (!driver().settings.assemble || text.size() > 8000) return "";
    const std::string old = driver().settings.release.series == 535 ? old_toolkit_file("bin/ptxas") : "";
    const std::string ptxas = old.empty() ? "ptxas" : old;
    const auto [verdict, fresh] = verdicts.try_emplace({ptxas, std::string(text)});
    if (fresh) {
        const ProcessResult result =
            run_process({ptxas, "-O0", "-arch=sm_90", "-o", "/dev/null", "--input-as-string", std::string(text)});
        if (result.status != 0 && result.status != 127) verdict->second = result.errors;
    }
    return verdict->second;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the driver's signature.
void load_module(CUmodule* out, const void* text, unsigned count, CUjit_option* options, void** values) {
    const std::string_view ptx = static_cast<const char*>(text);
    const DriverSeries& release = driver().settings.release;
    require(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER, "a module is loaded with a log for its errors");
    if (ptx.substr(ptx.find(".version ") + 9, 3) > release.ptx) throw Refusal{CUDA_ERROR_UNSUPPORTED_PTX_VERSION};
    if (const std::string errors = assembler_errors(ptx); !errors.empty()) {
        require(release.series != driver_series.back().series, "ptxas must accept the module: " + errors);
        errors.copy(static_cast<char*>(values[0]), std::bit_cast<std::size_t>(values[1]));
        throw Refusal{CUDA_ERROR_INVALID_PTX};
    }
    auto& made = create<LoadedPtx>(out, "cuModuleLoadDataEx");
    made.parsed = std::make_shared<const ptx::Module>(ptx::parse(static_cast<const char*>(text), "ptx"));
    made.loaded.emplace(made.parsed);
}

void get_function(CUfunction* out, CUmodule handle, const char* name) {
    auto& module = get<LoadedPtx>(handle);
    const ptx::Function* function = module.parsed->function(name);
    require(function != nullptr, "a function is asked for by its PTX name");
    *out = std::bit_cast<CUfunction>(std::bit_cast<std::uint64_t>(handle) + module.functions.size());
    module.functions.emplace_back(ptx::signature_of(*module.parsed, *function), module.loaded->compile(*function));
}

void get_global(CUdeviceptr* out, std::size_t* /*size*/, CUmodule module, const char* name) {
    const std::size_t index = ptx::find_variable(*get<LoadedPtx>(module).parsed, name);
    *out = std::bit_cast<std::uint64_t>(module) + (index << variable_offset_bits);
}

void bind_views(std::span<const std::byte> words, cpu::Bindings& bindings, std::vector<Object*>& used) {
    for (std::size_t at = 0; at + 8 <= words.size(); at += 8) {
        const auto word = read_bytes<std::uint64_t>(&words[at]);
        auto* view = find_object<View>(word);
        if (view == nullptr) continue;
        if (view->texture) {
            bindings.textures.push_back({offset_in(word), *view->texture});
        } else {
            bindings.surfaces.push_back({offset_in(word), {&view->memory, view->level, true}});
        }
        used.insert(used.end(), {view, view->parent});
    }
}

bool is_vulkans(const Object* object) {
    return object != nullptr && object->imported && object->imported->data != nullptr && !object->imported->released;
}

/// What a buffer holds is not known until the kernel runs, so it may name any texture that Vulkan has released.
void bind_released_textures(cpu::Bindings& bindings, const std::vector<Object*>& bound) {
    for (const auto& [handle, object] : driver().objects) {
        const auto* view = dynamic_cast<const View*>(object.get());
        if (view != nullptr && view->texture && !is_vulkans(view->parent) && std::ranges::count(bound, view) == 0)
            bindings.textures.push_back({offset_in(handle), *view->texture});
    }
}

/// The arguments, or with `reaches_everything` the handles of all that Vulkan does not own.
std::vector<std::byte> reachable_words(const std::vector<std::byte>& arguments) {
    if (!driver().settings.reaches_everything) return arguments;
    std::vector<std::byte> words;
    for (const auto& [handle, object] : driver().objects) {
        const std::span<const std::byte> word = std::as_bytes(std::span(&handle, 1));
        if (!is_vulkans(object.get()) && !is_vulkans(object->parent))
            words.insert(words.end(), word.begin(), word.end());
    }
    return words;
}

// The kernel can reach what those words name, directly or in a table that they point to.
void launch(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
            unsigned shared, CUstream stream, void** parameters, void** extra) {
    auto& module = get<LoadedPtx>(function);
    const auto& [signature, program] = module.functions.at(offset_in(function));
    require(extra == nullptr && static_cast<int>(shared) <= module.shared_allowed,
            "more than 48 KiB of dynamic shared memory needs its attribute set");
    cpu::Launch job{program,
                    {{gx, gy, gz}, {bx, by, bz}, shared},
                    std::vector<std::byte>(signature.size),
                    {},
                    std::chrono::minutes(1)};
    for (std::size_t i = 0; i < signature.parameters.size(); ++i)
        std::memcpy(&job.arguments[signature.parameters[i].offset], parameters[i], signature.parameters[i].size);
    std::vector<Object*> used{&module};
    const std::vector<std::byte> words = reachable_words(job.arguments);
    for (std::size_t at = 0; at + 8 <= words.size(); at += 8) {
        const auto word = read_bytes<std::uint64_t>(&words[at]);
        if (auto* memory = find_object<Memory>(word);
            memory != nullptr && offset_in(word) <= memory->size && memory->size > 0) {
            job.bindings.regions.push_back({word - offset_in(word), memory->size, memory->data, true, "an allocation"});
            used.push_back(memory);
            if (!driver().settings.reaches_everything) bind_views(memory->last_sent, job.bindings, used);
        }
    }
    bind_views(words, job.bindings, used);
    if (!job.bindings.regions.empty()) bind_released_textures(job.bindings, used);
    module.loaded->bind(job.bindings);
    enqueue(stream, used, [job = std::move(job), used, time = driver().settings.kernel_time]() mutable {
        for (Object* object : used) object->before_kernel();
        try {
            std::this_thread::sleep_for(time);
            driver().machine.run(job);
        } catch (const Error&) {
            driver().sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
        }
    });
}

void get_uuid(CUuuid* out, CUdevice device) {
    std::array<std::uint8_t, 16> uuid = double_uuid;
    if (!driver().settings.gpus.at(static_cast<std::size_t>(device))) uuid.back() = 0xff;
    *out = std::bit_cast<CUuuid>(uuid);
}

void get_attribute(int* out, CUdevice_attribute attribute, CUdevice /*device*/) {
    *out = 0;
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) *out = driver().settings.capability / 10;
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) *out = driver().settings.capability % 10;
    if (attribute == CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT) *out = texture_alignment;
    if (attribute == CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT) *out = texture_pitch_alignment;
    if (attribute == CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH) *out = max_texture_pitch;
    if (attribute == CU_DEVICE_ATTRIBUTE_TIMELINE_SEMAPHORE_INTEROP_SUPPORTED)
        *out = driver().settings.timeline_interop ? 1 : 0;
}

void synchronize() {
    const std::uint64_t last = driver().stream.last();
    double_mutex().unlock();
    const bool done = driver().stream.wait(last, std::chrono::seconds(20));
    double_mutex().lock();
    require(done, "a wait for the whole GPU must not be made behind work that could be endless");
}

void retain(CUcontext* out, CUdevice device) {
    ++driver().retains;
    driver().settings.retained = device;
    *out = primary_context();
}

void release(CUdevice device) {
    require(device == driver().settings.retained && driver().retains-- > 0, "each release follows a retain");
    require(driver().retains > 0 || driver().objects.empty(), "the context is released last");
}

CUresult get_error_name(CUresult result, const char** out) {
    const std::map<CUresult, const char*> names{{CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"},
                                                {CUDA_ERROR_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE"},
                                                {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY"},
                                                {CUDA_ERROR_INVALID_PTX, "CUDA_ERROR_INVALID_PTX"},
                                                {CUDA_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE"}};
    *out = names.contains(result) ? names.at(result) : nullptr;
    return *out != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/// An entry point with the driver's exact signature, which applies the rules common to all and then calls `body`.
template <class Function>
struct Entry;

template <class... Arguments>
struct Entry<CUresult(Arguments...)> {
    static CUresult call(const std::string& name, void (*body)(Arguments...), Arguments... arguments) {
        const std::scoped_lock lock(double_mutex());
        current_call = name;
        is_watchdog &= name == "cuCtxPushCurrent" || name == "cuEventQuery" || name == "cuCtxPopCurrent";
        if (!is_watchdog) ++driver().settings.calls[name];
        if (!is_watchdog && driver().settings.failures.contains(name)) return driver().settings.failures[name];
        Turns* const turns = driver().settings.turns;
        const bool fails = turns != nullptr && !is_watchdog && !name.ends_with("Query") && turns->fails(name);
        const auto says = [&](const char* word) { return name.find(word) != std::string::npos; };
        if (fails && std::ranges::none_of(std::array{"Destroy", "Free", "Unload", "Release", "Pop"}, says))
            return CUDA_ERROR_OUT_OF_MEMORY;
        try {
            require(driver().initialised || name == "cuInit" || name == "cuDriverGetVersion", "cuInit comes first");
            const bool needs_context = name != "cuInit" && !name.starts_with("cuDevice") &&
                                       !name.starts_with("cuDriver") && name != "cuCtxPushCurrent" &&
                                       name != "cuStreamGetCtx" && name != "cuCtxGetCurrent";
            require(!needs_context || contexts_pushed > 0, "the context must be current on the calling thread");
            check_capture_mode(name);
            body(arguments...);
            return fails ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
        } catch (const Refusal& refusal) {
            return refusal.result;
        }
    }
};

/// Whether the release has the symbol. For the oldest, its toolkit's own list says so.
bool is_exported(const char* symbol) {
    const std::string stub = old_toolkit_file("targets/x86_64-linux/lib/stubs/libcuda.so");
    if (stub.empty() || driver().settings.release.series != 535) return true;
    // While it is open, it would be taken for libcuda.so.1.
    const std::unique_ptr<void, int (*)(void*)> library(dlopen(stub.c_str(), RTLD_LAZY), dlclose);
    return library && dlsym(library.get(), symbol) != nullptr;
}

// The symbol that cuda.h makes of a function's name.
#define SYMBOL(name) QUOTED(name)
#define QUOTED(name) #name

void* entry_point(const char* symbol) {
    // Both forms have one signature, and the older is in every driver.
    const std::string_view wanted =
        std::string_view(symbol) == "cuEventElapsedTime" ? SYMBOL(cuEventElapsedTime) : symbol;
    if (!is_exported(symbol)) return nullptr;
    if (wanted == "cuGetErrorName") return reinterpret_cast<void*>(get_error_name);
    if (wanted == "cuThreadExchangeStreamCaptureMode") return reinterpret_cast<void*>(exchange_capture_mode);
#define ENTRY(function, ...)                                                 \
    if (wanted == SYMBOL(function)) {                                        \
        static constexpr auto body = +(__VA_ARGS__);                         \
        const decltype(&function) entry = [](auto... all) {                  \
            return Entry<decltype(function)>::call(#function, body, all...); \
        };                                                                   \
        return reinterpret_cast<void*>(entry);                               \
    }
    // clang-format off
    ENTRY(cuInit, [](unsigned flags) { driver().initialised = flags == 0; })
    ENTRY(cuDriverGetVersion, [](int* out) { *out = driver().settings.release.cuda; })
    ENTRY(cuDeviceGetCount, [](int* out) { *out = static_cast<int>(driver().settings.gpus.size()); })
    ENTRY(cuDeviceGet, [](CUdevice* out, int ordinal) { *out = ordinal; })
    ENTRY(cuDeviceGetName, [](char* out, int size, CUdevice device) { *fmt::format_to_n(out, static_cast<std::size_t>(size - 1), "Double {}", device).out = '\0'; })
    ENTRY(cuDeviceGetUuid, get_uuid)
    ENTRY(cuDeviceGetAttribute, get_attribute)
    ENTRY(cuDevicePrimaryCtxRetain, retain)
    ENTRY(cuDevicePrimaryCtxRelease, release)
    ENTRY(cuCtxPushCurrent, [](CUcontext context) { require(context == primary_context() && driver().retains > 0, "the context must be retained"); ++contexts_pushed; })
    ENTRY(cuCtxPopCurrent, [](CUcontext* out) { --contexts_pushed; *out = primary_context(); })
    ENTRY(cuCtxSynchronize, synchronize)
    ENTRY(cuStreamCreate, [](CUstream* out, unsigned flags) { require(flags == CU_STREAM_NON_BLOCKING, "the stream must not join the default one"); create<StreamObject>(out, "cuStreamCreate"); })
    ENTRY(cuStreamDestroy, destroy<StreamObject, CUstream>)
    ENTRY(cuStreamQuery, calls::query_stream)
    ENTRY(cuStreamGetCtx, [](CUstream stream, CUcontext* out) { stream_of(stream); *out = primary_context(); })
    ENTRY(cuCtxGetCurrent, [](CUcontext* out) { *out = contexts_pushed > 0 ? primary_context() : nullptr; })
    ENTRY(cuCtxGetDevice, [](CUdevice* out) { *out = driver().settings.retained; })
    ENTRY(cuMemsetD8Async, fill_bytes)
    ENTRY(cuEventCreate, calls::create_event)
    ENTRY(cuEventDestroy, destroy<Event, CUevent>)
    ENTRY(cuEventRecord, calls::record_event)
    ENTRY(cuEventSynchronize, [](CUevent event) { require(driver().sticky != CUDA_SUCCESS || driver().stream.wait(get<Event>(event).last_task, {}), "no call may block"); })
    ENTRY(cuEventQuery, calls::query_event)
    ENTRY(cuEventElapsedTime, calls::elapsed_time)
    ENTRY(cuStreamWaitEvent, calls::wait_event)
    ENTRY(cuStreamBeginCapture, calls::begin_capture)
    ENTRY(cuStreamIsCapturing, calls::is_capturing)
    ENTRY(cuStreamEndCapture, calls::end_capture)
    ENTRY(cuGraphInstantiateWithFlags, calls::instantiate_graph)
    ENTRY(cuGraphLaunch, calls::launch_graph)
    ENTRY(cuGraphDestroy, destroy<Object, CUgraph>)
    ENTRY(cuGraphExecDestroy, destroy<Object, CUgraphExec>)
    ENTRY(cuPointerGetAttributes, calls::describe_pointer)
    ENTRY(cuImportExternalMemory, calls::import_memory)
    ENTRY(cuDestroyExternalMemory, destroy<Object, CUexternalMemory>)
    ENTRY(cuExternalMemoryGetMappedBuffer, calls::map_buffer)
    ENTRY(cuExternalMemoryGetMappedMipmappedArray, calls::map_array)
    ENTRY(cuImportExternalSemaphore, import_semaphore)
    ENTRY(cuDestroyExternalSemaphore, destroy<Object, CUexternalSemaphore>)
    ENTRY(cuWaitExternalSemaphoresAsync, wait_semaphores)
    ENTRY(cuSignalExternalSemaphoresAsync, signal_semaphores)
    ENTRY(cuMemAlloc, allocate)
    ENTRY(cuMemFree, destroy<Memory, CUdeviceptr>)
    ENTRY(cuMemHostAlloc, allocate_host)
    ENTRY(cuMemFreeHost, [](void* pointer) { destroy<Memory>(pinned_handle(pointer)); })
    ENTRY(cuMemHostRegister, register_host)
    ENTRY(cuMemHostUnregister, [](void* pointer) { destroy<Memory>(pinned_handle(pointer)); })
    ENTRY(cuMemcpyDtoDAsync, copy_on_device)
    ENTRY(cuMipmappedArrayCreate, calls::create_array)
    ENTRY(cuMipmappedArrayDestroy, destroy<Array, CUmipmappedArray>)
    ENTRY(cuMipmappedArrayGetLevel, calls::get_level)
    ENTRY(cuMemcpy3DAsync, calls::copy_3d)
    ENTRY(cuMemcpyHtoDAsync, copy_to_device)
    ENTRY(cuMemcpyDtoHAsync, copy_to_host)
    ENTRY(cuTexObjectCreate, calls::create_texture)
    ENTRY(cuTexObjectDestroy, destroy<View, CUtexObject>)
    ENTRY(cuSurfObjectCreate, calls::create_surface)
    ENTRY(cuSurfObjectDestroy, destroy<View, CUsurfObject>)
    ENTRY(cuModuleLoadDataEx, load_module)
    ENTRY(cuModuleUnload, destroy<LoadedPtx, CUmodule>)
    ENTRY(cuModuleGetFunction, get_function)
    ENTRY(cuModuleGetGlobal, get_global)
    ENTRY(cuFuncSetAttribute, [](CUfunction function, CUfunction_attribute /*which*/, int value) { get<LoadedPtx>(function).shared_allowed = value; })
    ENTRY(cuFuncGetAttribute, [](int* out, CUfunction_attribute /*which*/, CUfunction function) { *out = get<LoadedPtx>(function).shared_allowed; })
    ENTRY(cuLaunchKernel, launch)
#undef ENTRY
    return nullptr;
    // clang-format on
}

}  // namespace

Driver& driver() { return *instance; }

void violation(const std::string& rule) {
    const std::scoped_lock lock(double_mutex());
    driver().violations.push_back(rule);
}

void require(bool holds, const std::string& rule) {
    if (holds) return;
    violation(current_call + ": " + rule);
    throw Refusal{CUDA_ERROR_INVALID_VALUE};
}

void enqueue(CUstream stream, const std::vector<Object*>& used, std::function<void()> work) {
    if (driver().sticky != CUDA_SUCCESS) throw Refusal{driver().sticky};
    StreamObject& queue = stream_of(stream);
    if (queue.capture) {
        capture_work(queue, current_call, {used, std::move(work)});
        return;
    }
    for (const Object* object : used) {
        const Export* memory = object->imported && object->imported->data != nullptr ? object->imported.get() : nullptr;
        if (memory == nullptr) continue;
        require(memory->released, "Vulkan must release memory before CUDA uses it");
        require_behind_release(queue, *memory, driver().stream.last() + 1);
    }
    const std::uint64_t task = driver().stream.push([work = std::move(work)] {
        driver().held.wait(true);
        if (driver().sticky == CUDA_SUCCESS) work();
    });
    queue.last_task = task;
    queue.past.tasks[&queue] = task;
    for (Object* object : used) object->last_task = task;
}

std::uint64_t pinned_handle(const void* pointer) {
    for (const auto& [handle, object] : driver().objects) {
        const auto* memory = dynamic_cast<const Memory*>(object.get());
        if (memory != nullptr && memory->pinned && pointer >= memory->data && pointer < memory->data + memory->size)
            return handle;
    }
    return 0;
}

void finish_if_pageable(const void* host) {
    if (host == nullptr || pinned_handle(host) != 0) return;
    // All streams share one thread, and another context's work ahead of the copy needs the lock.
    const std::uint64_t copy = driver().stream.last();
    double_mutex().unlock();
    const bool done = driver().stream.wait(copy, std::chrono::seconds(20));
    double_mutex().lock();
    require(done, "a pageable copy must not be queued behind a wait");
}

void use_double(ContextOptions& options) {
    instance = std::make_unique<Driver>();
    reset_default_stream();
    options.vulkan_device = "llvmpipe";
    options.vulkan_loader = exporting_loader();
    options.cuda_loader = entry_point;
}

DoubleSettings& double_settings() { return driver().settings; }
void double_hold(bool held) {
    driver().held = held;
    driver().held.notify_all();
}

void double_discard_work() { driver().sticky = CUDA_ERROR_LAUNCH_FAILED; }

std::string old_toolkit_file(std::string_view name) {
    const std::string folder = platform::environment("TEXELINK_TEST_OLD_TOOLKIT");
    return folder.empty() ? "" : fmt::format("{}/{}", folder, name);
}

std::size_t double_object_count() { return driver().objects.size(); }
std::vector<std::string> take_violations() { return std::exchange(driver().violations, {}); }

std::vector<std::string> double_report() {
    driver().ending = true;
    double_hold(false);

    driver().stream.wait(driver().stream.last(), std::chrono::minutes(1));
    std::vector<std::string> report = take_violations();
    for (const auto& [handle, object] : driver().objects)
        report.push_back(fmt::format("an object from {} was never destroyed", object->made_by));
    if (driver().retains != 0 || contexts_pushed != 0) report.emplace_back("the context was left retained or current");
    return report;
}

}  // namespace texelink::test
