#pragma once

/// @file
/// What a capture file holds, for tools that look into one.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "texelink/capture.hpp"
#include "texelink/numbers.hpp"

namespace texelink {

/// Bytes that lie in the file until CaptureFile::read() is asked for them. Equal bytes are stored once, so two of these
/// are equal if their bytes are.
struct StoredBytes {
    std::uint64_t size = 0;
    std::vector<std::uint64_t> blocks{};

    bool operator==(const StoredBytes&) const = default;
};

/// An image, a buffer or a module's variable, through one pass.
struct CapturedResource {
    /// `memory` is a CudaMemory: an image to its textures, and a buffer to its pointer.
    enum class Kind : std::uint8_t { image, buffer, memory, variable };

    /// The contents once so many of the pass's steps are done.
    struct Version {
        std::size_t steps_done = 0;
        StoredBytes bytes{};
    };

    Kind kind = Kind::image;
    std::uint64_t id = 0;  ///< The same in every pass that has the resource.
    std::string name{};    ///< One line of printable text, which no other resource of the pass has.
    bool writable = false;
    std::uint64_t size = 0;     ///< In bytes, with texels tightly packed.
    ImageDesc desc{};           ///< Of an image or memory, as kernels see it.
    std::uint64_t address = 0;  ///< Of a buffer or memory, as kernels saw it.
    std::uint64_t pitch = 0;    ///< Of memory.
    std::size_t module = 0;     ///< Of a variable, into CapturedPass::modules.
    std::string symbol{};       ///< Of a variable, its name in the PTX.
    std::vector<Capture::TextureEntry> textures{};
    std::vector<Capture::SurfaceEntry> surfaces{};
    std::vector<Capture::LinearTextureEntry> linear_textures{};
    std::vector<Version> versions{};  ///< In order. Empty for a pass in the queue.

    [[nodiscard]] bool is_image() const { return kind == Kind::image || kind == Kind::memory; }
    /// Null if it had not joined the pass by then, or if its contents were not recorded.
    [[nodiscard]] const StoredBytes* at(std::size_t steps_done) const;
    /// Whether that step of the pass changed it.
    [[nodiscard]] bool is_changed_by(std::size_t step) const;
};

/// One parameter of a launch.
struct CapturedArgument {
    /// `bytes` is a struct, or anything else whose type is not known.
    enum class Kind : std::uint8_t { bytes, number, texture, surface, pointer, sampler };

    Kind kind = Kind::bytes;
    std::size_t offset = 0;  ///< In CapturedStep::bytes.
    std::size_t size = 0;
    std::string type{};                     ///< As in the source, where that is known.
    NumberType number{};                    ///< Of a number, or of what a pointer points to.
    std::optional<std::size_t> resource{};  ///< Behind a handle or pointer, into CapturedPass::resources.
    bool stores = false;                    ///< Whether the kernel stores through this surface.
};

/// A launch, or something else that changed a pass's resources.
struct CapturedStep {
    /// `set` is a write to variables. `outside` is a host step, or work on a stream: only its results are known.
    enum class Kind : std::uint8_t { launch, copy, set, outside };

    /// A place in the packed bytes of one of the pass's resources.
    struct CopyEnd {
        std::size_t resource = 0;
        std::uint64_t offset = 0;
    };

    Kind kind = Kind::launch;
    std::string name{};  ///< A kernel's name in the source, or words for another step.
    double milliseconds = 0;
    bool faulted = false;  ///< Then its results were not recorded.

    // For a launch.
    std::size_t module = 0;
    std::string symbol{};  ///< The kernel's name in the PTX.
    LaunchConfig config{};
    std::vector<std::byte> bytes{};  ///< The arguments, laid out as the kernel's parameters.
    std::vector<CapturedArgument> arguments{};
    std::vector<Capture::TextureEntry> samplers{};  ///< Separate ones, of independent-mode PTX.
    bool has_hidden_handles = false;  ///< It takes handles from a struct or memory, so it may use any of the pass's.
    bool depends_on_order = false;    ///< It has atomics whose results may depend on the order of threads.

    // For a copy.
    CopyEnd from{};
    CopyEnd to{};
    std::uint64_t copied = 0;  ///< In bytes.
};

/// A module's PTX, and its name in messages.
struct CapturedModule {
    std::string name{};
    StoredBytes ptx{};
};

/// One pass, as it ran.
struct CapturedPass {
    std::string name{};
    std::uint64_t number = 0;  ///< Among all of the program's passes, from 1.
    std::string executor{};    ///< "cpu" or "cuda".
    std::string device{};
    bool checked = false;    ///< Whether it ran in the checked mode.
    std::string obstacle{};  ///< Why it is not replayable, or nothing.
    std::string fault{};     ///< What was known of a fault when it happened, or nothing.
    bool is_cut = false;     ///< Its later steps are missing, since the capture was full.
    std::vector<CapturedModule> modules{};
    std::vector<CapturedResource> resources{};
    std::vector<CapturedStep> steps{};
};

/// An open capture file. Opening it reads no contents. A file that is damaged, cut short or of a later version gives
/// ErrorCode::file, when the part in question is read. Any thread may use it.
class CaptureFile {
public:
    explicit CaptureFile(const std::filesystem::path& path);
    CaptureFile(const CaptureFile&) = delete;
    CaptureFile& operator=(const CaptureFile&) = delete;
    ~CaptureFile();

    /// In the order in which they ended.
    [[nodiscard]] const std::vector<CapturedPass>& passes() const { return passes_; }
    [[nodiscard]] std::vector<std::byte> read(const StoredBytes& stored) const;
    /// Reads the whole file, and throws unless every checksum holds.
    void verify() const;

private:
    class Blocks;

    std::unique_ptr<Blocks> blocks_;
    std::vector<CapturedPass> passes_;
};

/// Whether a regular file begins as a capture does, whatever its name.
[[nodiscard]] bool is_capture_file(const std::filesystem::path& path);

}  // namespace texelink
