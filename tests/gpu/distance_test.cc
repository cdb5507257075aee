#include "core/base/text.h"
#include "core/os/files.h"
#include "core/os/temporary_folder.h"
#include "jobs/distance/run/openfst.h"
#include "tests/gpu/gpu_fixture.h"

namespace benchwatch::jobs::distance::distance_test {
namespace {

struct TestArc {
  int from;
  int to;
  double weight;
};

// In OpenFst's binary "vector" format, starting at state 0.
std::string FstBytes(const std::string& arc_type, int states, const std::vector<TestArc>& arcs) {
  std::string bytes;
  const auto put = [&bytes](auto... values) {
    (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
  };
  const auto put_weight = [&](double weight) {
    arc_type == "log64" ? put(weight) : put(static_cast<float>(weight));
  };
  put(0x7EB2FDD6);
  for (const std::string& name : {std::string("vector"), arc_type}) {
    put(static_cast<int>(name.size()));
    bytes += name;
  }
  put(2, 0, std::uint64_t{3}, std::int64_t{states > 0 ? 0 : -1}, std::int64_t{states},
      std::int64_t{0});
  for (int state = 0; state < states; ++state) {
    put_weight(0);
    put(std::int64_t{std::ranges::count(arcs, state, &TestArc::from)});
    for (const TestArc& arc : arcs) {
      if (arc.from != state) continue;
      put(1, 1);
      put_weight(arc.weight);
      put(arc.to);
    }
  }
  return bytes;
}

// State 4 cannot be reached.
std::vector<TestArc> Diamond() {
  return {{0, 1, 0.5}, {0, 2, 1.5}, {1, 2, 0.25}, {2, 3, 1}, {1, 3, 3}, {4, 3, -9}};
}

class Distances : public GpuTest {
 protected:
  std::string Write(const std::string& name, const std::string& bytes) {
    WriteFile(folder_.File(name), bytes);
    return folder_.File(name);
  }

  std::string Refusal(const std::string& bytes) {
    try {
      Measured(gpu(), "shortest-distance", {{"path", Write("bad.fst", bytes)}});
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  }

  TemporaryFolder folder_;
};
INSTANTIATE_TEST_SUITE_P(Gpu, Distances, testing::Values("Simulated", "Real"),
                         [](const auto& test) { return test.param; });

TEST_P(Distances, TheReferenceGivesTheKnownAnswersForEveryState) {
  const auto machine = OpenFstMachine::Load(Write("log.fst", FstBytes("log", 5, Diamond())));
  machine->SolveExactly();
  EXPECT_THAT(machine->TakeDistances(),
              testing::Pointwise(testing::DoubleNear(1e-6),
                                 std::vector<double>{0, 0.5, 0.36312899, 1.25156653, INFINITY}));
}

TEST_P(Distances, EveryVariantAgreesInEverySemiring) {
  std::vector<TestArc> lattice;
  lattice.reserve(9000);
  for (int i = 0; i < 9000; ++i)
    lattice.push_back(
        {i / 6, i / 6 + 1 + static_cast<int>(RandomWord(1, i) % 400), RandomUnit(2, i) * 3 + 2});
  for (const char* type : {"standard", "log", "log64"}) {
    Write(std::string(type) + "-small.fst", FstBytes(type, 5, Diamond()));
    Write(std::string(type) + "-large.fst", FstBytes(type, 2000, lattice));
  }
  ExpectRight(cpu(), "shortest-distance", {{"path", folder_.path()}});
  ExpectRight(gpu(), "shortest-distance", {{"path", folder_.path()}});
}

TEST_P(Distances, WhatIsSkippedIsRecordedWithItsReason) {
  const std::vector<TestArc> cycle{{0, 1, -1}, {1, 0, 2}};
  Write("a.fst", FstBytes("standard", 2, cycle));
  Write("b.fst", FstBytes("log64", 2, cycle));
  Write("c.fst", FstBytes("standard", 0, {}));
  Write("fstinfo.csv", "# of arcs,file\n2,a.fst\n,b.fst\n0,c.fst\n100001,never-opened.fst\n");
  const auto results = Measured(gpu(), "shortest-distance", {{"path", folder_.path()}});
  ASSERT_THAT(results, testing::SizeIs(8));
  EXPECT_EQ(results[0].outcome, Outcome::kOk);
  EXPECT_EQ(results[1].detail, "the machine is cyclic");
  EXPECT_THAT(results[2].detail, HasSubstr("cyclic in the log semiring"));
  EXPECT_EQ(results[4].detail, "it has no states");
  EXPECT_EQ(results[7].detail, "it has 100001 arcs, and max_arcs is 100000");
  Write("TABLE.CSV", "file\na.fst\n");
  EXPECT_EQ(
      Measured(gpu(), "shortest-distance", {{"path", folder_.File("TABLE.CSV")}}).at(0).outcome,
      Outcome::kOk);
}

TEST_P(Distances, ANegativeCycleOrABrokenFileIsRefused) {
  EXPECT_THAT(Refusal(FstBytes("standard", 2, {{0, 1, 1}, {1, 1, -1}})),
              HasSubstr("bad.fst: it has a negative cycle"));
  EXPECT_THAT(Refusal(FstBytes("standard", 2, {{0, 7, 1}})),
              HasSubstr("a state that it does not have"));
  EXPECT_THAT(Refusal(FstBytes("standard", 2, {{0, 1, NAN}})), HasSubstr("no valid weight"));
  EXPECT_THAT(Refusal(FstBytes("standard", 5, Diamond()).substr(0, 100)),
              HasSubstr("OpenFst cannot read it"));
  EXPECT_THAT(Refusal("0 1 1 1 0.5\n"), HasSubstr("fstcompile"));
}

TEST_P(Distances, OneSmallWrongDistanceBesideLargeOnesIsAWrongAnswer) {
  tampering_.distance = [](Queue& queue, const auto& proper, const DistanceWork& work) {
    proper();
    const float wrong = 1.3F;
    queue.CopyNow(static_cast<float*>(work.distances) + 2, &wrong, sizeof(wrong));
  };
  const std::string path = Write("m.fst", FstBytes("standard", 3, {{0, 1, 1000}, {0, 2, 1}}));
  ExpectWrong(Measured(gpu(), "shortest-distance", {{"path", path}}).at(0),
              "1 of 3 states differ from OpenFst; state 2 has 1.29");
}

TEST_P(Distances, RealMachinesGiveTheirRecordedDistances) {
  const auto data = EnvironmentVariable("BENCHWATCH_TEST_DATA");
  if (!data) GTEST_SKIP() << "BENCHWATCH_TEST_DATA is not set";
  const std::string folder = *data + "/formats/openfst/";
  for (const Device& device : {cpu(), gpu()}) {
    for (const Measurement& result : Measured(device, "shortest-distance", {{"path", folder}})) {
      EXPECT_TRUE(result.outcome == Outcome::kOk || result.detail == "the machine is cyclic")
          << result.detail;
    }
  }
  const auto machine = OpenFstMachine::Load(folder + "den_fsm_wsj.fst");
  std::vector<float> found(machine->graph().states());
  Worklist(machine->graph()).Solve(found.data());
  std::vector<float> recorded;
  for (const std::string& line : Split(ReadTextFile(folder + "den_fsm_wsj.distances.tsv"), "\n"))
    recorded.push_back(std::stof(Split(line, "\t").at(1)));
  EXPECT_THAT(found, testing::Pointwise(testing::FloatNear(1e-4F), recorded));
}

}  // namespace
}  // namespace benchwatch::jobs::distance::distance_test
