#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <iostream>
#include <map>
#include <string>
#include <vector>

namespace {

/// Names the tests that could not run, and why.
class Summary final : public doctest::IReporter {
public:
    explicit Summary(const doctest::ContextOptions& /*options*/) {}

    void test_case_skipped(const doctest::TestCaseData& test) override {
        if (test.m_skip) skipped_[test.m_description].emplace_back(test.m_name);
    }

    void test_run_end(const doctest::TestRunStats& run) override {
        std::size_t count = 0;
        for (const auto& [reason, names] : skipped_) {
            std::cout << "skipped (" << reason << "):\n";
            for (const std::string& name : names) std::cout << "    " << name << '\n';
            count += names.size();
        }
        std::cout << run.numTestCasesPassingFilters - run.numTestCasesFailed << " passed, " << run.numTestCasesFailed
                  << " failed, " << count << " skipped\n";
    }

    void report_query(const doctest::QueryData& /*data*/) override {}
    void test_run_start() override {}
    void test_case_start(const doctest::TestCaseData& /*test*/) override {}
    void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
    void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
    void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
    void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
    void subcase_end() override {}
    void log_assert(const doctest::AssertData& /*assertion*/) override {}
    void log_message(const doctest::MessageData& /*message*/) override {}

private:
    std::map<std::string, std::vector<std::string>> skipped_;
};

REGISTER_LISTENER("summary", 1, Summary);

}  // namespace
