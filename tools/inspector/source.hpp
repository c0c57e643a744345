#pragma once

// All that the inspector knows of what it shows: controls, images, and the launches that wrote them.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inspector/report.hpp"
#include "inspector/settings.hpp"
#include "texelink/capture.hpp"
#include "texelink/context.hpp"
#include "texelink/error.hpp"
#include "texelink/numbers.hpp"

namespace texelink::inspector {

struct Tensor;

/// The parameters that a drag on the picture moves, by so much for each height of the picture.
struct Drag {
    std::string across{};
    std::string down{};
    double across_rate = 0;
    double down_rate = 0;
};

/// One of the things that a source can show, such as a sample or a pass, with its controls.
struct Subject {
    std::string name;
    std::string summary{};
    std::string look_at{};
    Settings defaults{};
    bool animated = false;
    Drag drag{};
    bool has_images = true;  ///< Otherwise only the user's files are shown.
    /// How `render` is told of it, if not by its name.
    std::vector<std::string> command{};
};

/// What a subject's images may depend on.
struct View {
    Settings settings;
    Extent size;  ///< The room for the picture. A source may ignore it.
    double seconds = 0;

    bool operator==(const View&) const = default;
};

struct Query {
    std::string subject;
    View view{};
    unsigned revision = 0;  ///< From Source::revision().
    bool hurry = false;     ///< Someone is moving a control, so a draft will do.
};

/// A buffer, short of its bytes. No image of the overview has its name.
struct BufferInfo {
    std::string name;
    std::size_t size = 0;              ///< In bytes.
    NumberType element{};              ///< Where it is known. A count above 1 is a last axis that `shape` leaves out.
    std::vector<std::size_t> shape{};  ///< Where it is known, with the last axis running fastest.

    bool operator==(const BufferInfo&) const = default;
};

/// Where an image was last written.
struct Origin {
    std::string subject;
    std::string image;  ///< Its name in that subject's overview.

    bool operator==(const Origin&) const = default;
};

/// What a source has for a query, short of the texels.
struct Overview {
    std::uint64_t version = 0;  ///< What was read from the source holds for as long as this stays the same.
    std::vector<ImageDesc> images{};
    Report report{};
    ContextInfo machine{};
    std::string notice{};  ///< Such as why the executor is not the one that was chosen.
    /// With an error, the images are those of the last query that worked.
    std::optional<Error> error{};
    bool readable = true;  ///< False if a failure has left them unfit to read.
    std::vector<BufferInfo> buffers{};
    /// The names of the images and buffers that the subject reads, and of those that it writes. They get thumbnails.
    std::vector<std::string> inputs{};
    std::vector<std::string> outputs{};
    std::string outputs_title = "Writes";
};

/// The inspector asks for texels and launches only when they are looked at.
class Source {
public:
    Source() = default;
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;
    virtual ~Source() = default;

    // The interface's thread calls these, even during one of those below, so they must be quick.
    /// Their names, in the order in which the user steps through them.
    [[nodiscard]] virtual std::vector<std::string> subjects() const = 0;
    [[nodiscard]] virtual Subject describe(const std::string& subject) const = 0;
    /// Counts the changes that come from elsewhere, such as saves of a file. Each leads to an update().
    virtual unsigned revision(const std::string& /*subject*/) { return 0; }
    /// Cuts short the call that is running, which then throws.
    virtual void interrupt() {}

    // These may be slow, and are called from one thread at a time. What they throw is shown to the user.
    /// The same query may come again, and should then cost nothing.
    virtual Overview update(const Query& query) = 0;
    /// An image of the last overview.
    virtual HostImage read(const std::string& image) = 0;
    /// The launches that may have written it, in order.
    virtual std::vector<Capture> launches(const std::string& image) = 0;
    /// A buffer of the last overview.
    virtual std::vector<std::byte> read_buffer(const std::string& /*buffer*/) { return {}; }
    /// In place of that, where the source knows more of the buffer than a BufferInfo can say.
    virtual std::shared_ptr<const Tensor> tensor(const std::string& /*buffer*/) { return nullptr; }
    /// Who last wrote an image before one of launches() read it, if that is known. `image` is its name in the launch.
    virtual std::optional<Origin> origin(const std::string& /*image*/) { return std::nullopt; }
    /// After one of them has thrown: whether starting again from update() may do better.
    virtual bool recover(const Error& /*error*/) { return false; }
};

}  // namespace texelink::inspector
