// The kernel cache never gives what the compiler would not, and trouble with it is never an error.

#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "base/disk_cache.hpp"
#include "base/mapped_file.hpp"
#include "base/platform.hpp"
#include "driver/kernel_cache.hpp"
#include "harness/rig.hpp"
#include "support/process.hpp"
#include "support/scoped_variable.hpp"
#include "texelink/io/files.hpp"

namespace texelink::test {
namespace {

namespace fs = std::filesystem;
using platform::DiskCache;

constexpr DiskCache::Limits roomy{.bytes = 1U << 20, .entries = 100};

void put(const fs::path& path, std::string_view text) {
    fs::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << text;
}

std::vector<fs::path> files_in(const fs::path& folder) {
    std::error_code missing;
    return {fs::directory_iterator(folder, missing), fs::directory_iterator()};
}

/// A folder for sources, with a cache of its own.
struct Project {
    TemporaryFolder temporary;
    fs::path root = fs::canonical(temporary.path) / "ein Ordner für Kerne";
    fs::path cache = temporary.path / "cache";
    ScopedVariable choice{"TEXELINK_KERNEL_CACHE", cache};
};

TEST_CASE("an entry that is damaged, or that others could have written, is not found") {
    const TemporaryFolder root;
    const fs::path folder = root.path / "new" / "cache";
    const DiskCache cache(folder, roomy);
    CHECK(!cache.find("key"));
    cache.keep("key", "the text");
    CHECK(cache.find("key") == "the text");
    CHECK(!cache.find("other"));
    const fs::path entry = files_in(folder).at(0);
    CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
    CHECK(fs::status(entry).permissions() == (fs::perms::owner_read | fs::perms::owner_write));

    const std::vector<std::byte> bytes = read_file(entry);
    const std::string whole(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    for (std::size_t at = 0; at < whole.size(); ++at) {
        put(entry, whole.substr(0, at));
        CHECK(!cache.find("key"));
        for (int bit = 0; bit < 8; ++bit) {
            std::string flipped = whole;
            flipped[at] = static_cast<char>(flipped[at] ^ 1 << bit);
            put(entry, flipped);
            // A frame's header has a bit that means nothing.
            CHECK(cache.find("key").value_or("the text") == "the text");
        }
    }

    // As if two keys had the same hash.
    fs::remove(entry);
    cache.keep("other", "another text");
    fs::rename(files_in(folder).at(0), entry);
    CHECK(!cache.find("key"));

    cache.keep("key", "the text");
    fs::permissions(entry, fs::perms::group_write, fs::perm_options::add);
    CHECK(!cache.find("key"));
    cache.keep("key", "the text");
    CHECK(cache.find("key") == "the text");
    if (chown(entry.c_str(), geteuid() + 1, getegid()) == 0) CHECK(!cache.find("key"));
    fs::remove(entry);
    REQUIRE(mkfifo(entry.c_str(), 0600) == 0);
    CHECK(!cache.find("key"));
}

TEST_CASE("a cache drops what was used least recently, and no file but its own") {
    const TemporaryFolder root;
    put(root.path / "notes.txt", std::string(5000, 'n'));
    const auto age_all = [&] {
        for (const fs::path& file : files_in(root.path))
            fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    };
    const DiskCache few(root.path, {.bytes = 1000, .entries = 3});
    for (const char* key : {"a", "b", "c"}) {
        few.keep(key, key);
        age_all();
    }
    CHECK(few.find("a"));
    few.keep("d", "d");
    CHECK(!few.find("b"));
    CHECK((few.find("a") && few.find("c") && few.find("d")));

    // There is room for one, of about 35 bytes.
    age_all();
    DiskCache(root.path, {.bytes = 60, .entries = 3}).keep("e", "e");
    CHECK(few.find("e"));
    CHECK(files_in(root.path).size() == 2);
    CHECK(fs::exists(root.path / "notes.txt"));
}

TEST_CASE("writers and readers of one cache see whole entries or none") {
    const TemporaryFolder root;
    std::atomic<int> right = 0;
    std::atomic<int> wrong = 0;
    const auto work = [&] {
        const DiskCache cache(root.path, {.bytes = 1U << 20, .entries = 3});
        for (std::size_t i = 0; i < 100; ++i) {
            const std::string key = std::to_string(i % 4);
            const std::string text(50'000, key[0]);
            cache.keep(key, text);
            if (const std::optional<std::string> found = cache.find(key)) ++(*found == text ? right : wrong);
        }
    };
    static_cast<void>(std::array{std::jthread(work), std::jthread(work), std::jthread(work)});
    CHECK(right > 0);
    CHECK(wrong == 0);
    CHECK(files_in(root.path).size() <= 3);
}

/// A compilation with no compiler behind it.
struct Pretence : Project {
    Pretence() { put(compilation.nvrtc, "a compiler"); }

    [[nodiscard]] bool is_found() const { return driver::CachedPtx(compilation).find().has_value(); }
    [[nodiscard]] bool is_kept() const {
        driver::CachedPtx(compilation).keep("ptx");
        return is_found();
    }

    driver::Compilation compilation{.nvrtc = root / "libnvrtc.so",
                                    .texts = {{root / "src/k.cu", ""}, {"texelink/given.cuh", ""}},
                                    .search = {{root / "first", root / "second", root / "toolkit"}, root / "toolkit"},
                                    .flags = {"-lineinfo"},
                                    .instances = {}};
};

TEST_CASE("each thing that the compiler is given is in the key") {
    Pretence job;
    driver::Compilation& given = job.compilation;
    const std::vector<std::function<void()>> changes{
        [&] { given.texts[0].text = "int a;"; },
        [&] { given.texts[0].name = job.root / "src/l.cu"; },
        [&] { given.texts[1].text = "int b;"; },
        [&] { given.flags.emplace_back("--define-macro=N=2"); },
        [&] { given.instances.emplace_back("k<2>"); },
        [&] { std::swap(given.search.folders[0], given.search.folders[1]); },
        [&] { put(given.nvrtc, "a newer compiler"); },
        [&] { fs::last_write_time(given.nvrtc, fs::last_write_time(given.nvrtc) - std::chrono::hours(1)); },
    };
    for (const std::function<void()>& change : changes) {
        REQUIRE(job.is_kept());
        change();
        CHECK_MESSAGE(!job.is_found(), (&change - changes.data()));
    }
}

TEST_CASE("a header counts however it is asked for") {
    for (const std::string_view source :
         {"#include \"a.h\"", "#include<a.h>", "\xEF\xBB\xBF#include <a.h>", "int a;\r\n\t # \tinclude_next <a.h>\r\n",
          "/* a\n*/ # /* b */ include /* c\n */ \"a.h\"", "%:include <a.h>", "#if __has_include ( <a.h> )",
          "#ifdef __has_include\n#if defined(__has_include) && __has_include(\"a.h\")", "#include <sub/leads_on.h>"}) {
        INFO(source);
        Pretence job;
        job.compilation.texts[0].text = source;
        put(job.root / "first/sub/leads_on.h", "#include \"../sub/leads_on.h\"\n#include <a.h>");
        for (const auto& [place, text] : {std::pair{"toolkit", "1"}, {"toolkit", "2"}, {"second", "2"}}) {
            REQUIRE(job.is_kept());
            put(job.root / place / "a.h", text);
            CHECK(!job.is_found());
        }
    }
}

TEST_CASE("what the text alone does not settle is never kept") {
    using namespace std::string_view_literals;
    for (const std::string_view text :
         {"#include NAME"sv, "#inc\\\nlude <a.h>"sv, "#include \\\n<a.h>"sv, "#include \"a\\\n.h\""sv,
          "?\?=include <a.h>"sv, "#if __has_include(NAME)"sv, "#define HAS __has_include"sv, "__DATE__"sv, "__TIME__"sv,
          "__TIMESTAMP__"sv, "\xFF\xFE#\0i\0"sv, "#include \"/dev/null\""sv}) {
        INFO(text);
        Pretence job;
        job.compilation.texts[0].text = "#include \"a.h\"";
        put(job.root / "src/a.h", text);
        CHECK(!job.is_kept());
    }
    for (const char* flag : {"-I/somewhere", "--pre-include=a.h", "--time=log", "--no-cache", "-DWHEN=__TIME__"}) {
        Pretence job;
        job.compilation.flags.emplace_back(flag);
        CHECK_MESSAGE(!job.is_kept(), flag);
    }
    const ScopedVariable unseen("NVRTC_APPEND_FLAGS", "-G");
    CHECK(!Pretence().is_kept());
}

TEST_CASE("nothing is kept if a header is saved during the compilation, even if that is undone") {
    Pretence job;
    const fs::path header = job.root / "src/a.h";
    job.compilation.texts[0].text = "#include \"a.h\"";
    put(header, "1");
    fs::last_write_time(header, fs::last_write_time(header) - std::chrono::hours(1));
    const driver::CachedPtx cached(job.compilation);
    put(header, "2");
    put(header, "1");
    cached.keep("ptx");
    CHECK(!job.is_found());
}

TEST_CASE("a library that has been replaced is not the one that was loaded") {
    const TemporaryFolder root;
    const fs::path copy = fs::canonical(root.path) / "a copy.so";
    const fs::path original = platform::Library(std::array<std::string, 1>{"libm.so.6"}).path_of("frexp");
    fs::copy_file(original, copy);
    const platform::Library library(std::array{copy.string()});
    const void* code = library.symbol("frexp");
    CHECK(platform::is_loaded_from(code, copy));
    CHECK(!platform::is_loaded_from(code, fs::canonical(original)));
    fs::remove(copy);
    fs::copy_file(original, copy);
    CHECK(!platform::is_loaded_from(code, copy));
}

TEST_CASE("the cache lies in the user's own folder, can be moved or turned off, and may be out of reach") {
    const Pretence job;
    const fs::path home = job.root / "home";
    const ScopedVariable unchosen("TEXELINK_KERNEL_CACHE", std::nullopt);
    const ScopedVariable no_caches("XDG_CACHE_HOME", std::nullopt);
    const ScopedVariable own_home("HOME", home);
    const auto is_kept_with = [&](const char* name, const std::optional<std::string>& value) {
        const ScopedVariable variable(name, value);
        return job.is_kept();
    };
    CHECK(!job.is_kept());
    CHECK(!fs::exists(home));
    fs::create_directory(home);
    CHECK(!is_kept_with("HOME", std::nullopt));
    CHECK(!is_kept_with("TEXELINK_KERNEL_CACHE", "off"));
    CHECK(!is_kept_with("TEXELINK_KERNEL_CACHE", job.compilation.nvrtc / "below a file"));
    CHECK(fs::is_empty(home));

    CHECK(job.is_kept());
    CHECK(files_in(home / ".cache/texelink/kernels").size() == 1);
    CHECK(is_kept_with("XDG_CACHE_HOME", home / "elsewhere"));
    CHECK(files_in(home / "elsewhere/texelink/kernels").size() == 1);
}

TEST_CASE("the cache gives what NVRTC gives, as headers come, change and go" * Unless{without_nvrtc()}) {
    const Project project;
    const fs::path& root = project.root;
    const std::string source =
        "#include <linked/leads_on.h>\ntemplate <int> __global__ void k(int* to) { *to = VALUE; }";
    const CompileOptions options{.include_dirs = {root / "first", root / "second"}, .instances = {"k<1>"}};
    const auto check_value = [&](const std::string& value, std::size_t entries) {
        const std::string ptx = compile_cuda(source, root / "k.cu", options);
        check_mentions(ptx, {value, "instance"});
        CHECK(files_in(project.cache).size() == entries);
        return ptx;
    };
    // Where ".." leads depends on the link.
    put(root / "real/sub/leads_on.h", "#include \"../value.h\"");
    fs::create_directories(root / "first/sub");
    fs::create_directories(root / "second");
    fs::create_directory_symlink(root / "real/sub", root / "second/linked");
    put(root / "real/value.h", "#include <deep.h>");
    put(root / "second/value.h", "#define VALUE 44444");
    put(root / "second/deep.h", "#define VALUE 11111");
    const std::string first = check_value("11111", 1);

    const fs::file_time_type saved = fs::last_write_time(root / "second/deep.h");
    put(root / "second/deep.h", "#define VALUE 22222");
    fs::last_write_time(root / "second/deep.h", saved);
    check_value("22222", 2);
    put(root / "first/deep.h", "#define VALUE 33333");
    check_value("33333", 3);
    fs::remove(root / "first/deep.h");
    put(root / "second/deep.h", "#define VALUE 11111");
    CHECK(check_value("11111", 3) == first);

    fs::remove(root / "second/deep.h");
    check_error(ErrorCode::kernel_source, {"deep.h"}, [&] { compile_cuda(source, root / "k.cu", options); });
}

TEST_CASE("a new process does not load NVRTC for a cached kernel" * Unless{without_nvrtc()}) {
    const Project project;
    const fs::path file = project.root / "k.cu";
    put(file, "#include <cuda_fp16.h>\n#include <texelink/texture.cuh>\n__global__ void k() { printf(\"ran\"); }");
    const auto loads_nvrtc = [&] {
        const ProcessResult result = run_process({program_path().parent_path() / "texelink", "run", file, "--grid", "1",
                                                  "--block", "1", "--executor", "cpu"},
                                                 std::chrono::minutes(2), {"LD_DEBUG=files"});
        check_mentions(result.output, {"ran"});
        return result.errors.find("libnvrtc") != std::string::npos;
    };
    CHECK(loads_nvrtc());
    // Only the system can say which file a bare name stands for.
    const std::string chosen = platform::environment("TEXELINK_NVRTC");
    const bool is_searched_for = !fs::exists(chosen.empty() ? TEXELINK_BUILT_NVRTC : chosen);
    CHECK(loads_nvrtc() == is_searched_for);
}

}  // namespace
}  // namespace texelink::test
