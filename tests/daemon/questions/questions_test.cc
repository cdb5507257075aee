// The ranking, the reports, their pages and the weekly delivery.

#include "core/base/collect.h"
#include "core/model/wording/rank_wording.h"
#include "core/report/rank_output.h"
#include "daemon/questions/fleet_ranking.h"
#include "daemon/questions/reports.h"
#include "tests/daemon/hardware/hardware_rig.h"
#include "tests/daemon/notify/channel_rig.h"
#include "tests/daemon/questions/fleet_rig.h"
#include "tests/daemon/web/web_rig.h"

namespace benchwatch::daemon::questions_test {
namespace {

template <typename Rig>
class WithQuestions : public Rig {
 protected:
  Ranking Rank(const RankQuery& query = {}) {
    Ranking ranking;
    this->readers_->Read([&](Store& store) {
      ranking = RankCards({store, this->settings_, this->clock_.Now()}, query);
    });
    return ranking;
  }

  std::string ReportOn(const ReportRequest& request = {}) {
    std::string text;
    this->readers_->Read([&](Store& store) {
      text = WriteReport({store, this->settings_, this->clock_.Now()}, request);
    });
    return text;
  }
};

using RankTest = WithQuestions<WithFleet<DaemonRig>>;

TEST_F(RankTest, GivesTheLevelAndThePeersOfTheIncidentEvenInAGroupThatIsSampled) {
  std::vector<double> levels;
  levels.reserve(60);
  for (int i = 0; i < 60; ++i) levels.push_back(i == 6 ? 120 : (i == 30 ? 115 : 100 + 0.01 * i));
  Rounds(10, levels);
  const Ranking ranking = Rank({.most = 2});
  EXPECT_EQ(ranking.counts.ranked, 60);
  ASSERT_THAT(ranking.cards, SizeIs(2));
  EXPECT_EQ(ranking.cards[0].series.key.host, "n7");
  EXPECT_EQ(ranking.cards[0].model, "NVIDIA H100");
  EXPECT_NEAR(ranking.cards[0].percent_worse, 19.6, 0.2);
  for (const RankedCard& card : ranking.cards) {
    const Incident incident = queries_->ListIncidents({.id = card.incident}).at(0);
    const Finding& finding = *std::ranges::find(incident.findings, card.series, &Finding::series);
    EXPECT_EQ(card.level, finding.gap->level);
    EXPECT_EQ(card.peer_median, finding.gap->expected);
    EXPECT_EQ(card.peers, finding.peers.compared);
  }
  // A selection does not change the peers.
  const Ranking selected = Rank({.filter = {.selector = {"n[1,31]"}}});
  ASSERT_THAT(selected.cards, SizeIs(2));
  EXPECT_EQ(selected.cards[0].peer_median, ranking.cards[1].peer_median);
}

TEST_F(RankTest, ACardThatHasRegressedRanksByItsPresentLevelUntilItIsRetired) {
  Rounds(20, {100, 100, 100, 100});
  EXPECT_TRUE(Rank().cards.at(0).within_noise);
  Rounds(6, {100, 110, 100, 100});
  const RankedCard worst = Rank().cards.at(0);
  EXPECT_EQ(worst.series.key.host, "n2");
  EXPECT_EQ(worst.level, OpenIncidents().at(0).findings.at(0).gap->level);
  EXPECT_EQ(NoteOn(worst, clock_.Now()), "regressed");
  EXPECT_THAT(RenderRanking(Rank(), 60),
              HasSubstr("H100\n         gemm: 110.0, peer median 100.0 us; #1 regressed\n"));
  Act({.kind = ActionKind::kAccept, .incident = worst.incident});
  EXPECT_NEAR(Rank().cards.at(0).percent_worse, 10, 0.1);
  EXPECT_TRUE(Rank().cards.at(0).accepted);
  Act({.kind = ActionKind::kRetire, .filter = {.host = "n2"}});
  EXPECT_EQ(Rank().counts.ranked, 3);
  EXPECT_LT(Rank().cards.at(0).percent_worse, 0.1);
}

TEST_F(RankTest, ALowerRateIsWorseAndALinkCountsForItsCard) {
  Rounds(10, [this] {
    return Collect(std::array{1, 2, 3, 4}, [this](int number) {
      Measurement run = RunOf(number, number == 3 ? 45 : 50);
      run.unit = "GB/s";
      run.key.device = "cpu>" + run.key.device;
      run.environment["link"] = "PCIe";
      return run;
    });
  });
  const RankedCard worst = Rank().cards.at(0);
  EXPECT_EQ(worst.device, GpuOf(3));
  EXPECT_EQ(worst.conditions, "PCIe");
  EXPECT_NEAR(worst.percent_worse, 10, 0.01);
}

TEST_F(RankTest, SaysWhatItCannotRankAndWhatIsStale) {
  Rounds(10, [this] {
    Measurement branch = RunOf(1, 300);
    branch.key.branch = "topic";
    return std::vector{RunOf(1, 100),
                       RunOf(2, 100),
                       RunOf(3, 104),
                       branch,
                       RunOf(4, 500, "NVIDIA T4"),
                       RunOf(5, 900, "NVIDIA T4"),
                       RunOf(6, 900, "")};
  });
  clock_.Advance(24h * 30);
  Rounds(1, [this] {
    Measurement failed = RunOf(1, 100);
    failed.outcome = Outcome::kWrong;
    return std::vector{failed, RunOf(2, 100)};
  });
  const Ranking ranking = Rank();
  EXPECT_THAT(Collect(ranking.cards, [](const RankedCard& card) { return card.series.key.host; }),
              ElementsAre("n3", "n1", "n2"));
  EXPECT_EQ(NoteOn(ranking.cards.at(0), clock_.Now()), "stale (30d)");
  EXPECT_THAT(CaveatsOf(ranking),
              ElementsAre(StartsWith("Stale: 1 device"), HasSubstr("1 device whose latest run"),
                          HasSubstr("3 devices with fewer than two like peers")));
  EXPECT_EQ(Rank({.since = clock_.Now() - 24h}).counts.not_since, 4);
  EXPECT_EQ(Rank({.filter = {.selector = {.model = "T4"}}}).counts.too_few_peers, 2);
  EXPECT_EQ(Rank({.filter = {.words = {"sort"}}}).counts.ranked, 0);
}

TEST_F(RankTest, ANewFleetOrANewCardIsRankedProvisionally) {
  Rounds(1, {100, 108, 100});
  const RankedCard first = Rank().cards.at(0);
  EXPECT_EQ(first.series.key.host, "n2");
  EXPECT_NEAR(first.percent_worse, 8, 0.01);
  EXPECT_EQ(NoteOn(first, clock_.Now()), "provisional");
  EXPECT_THAT(CaveatsOf(Rank()), ElementsAre(StartsWith("Provisional: 3 devices")));
  Rounds(10, {100, 108, 100});
  Rounds(2, {100, 108, 100, 120});
  const Ranking ranking = Rank();
  EXPECT_EQ(ranking.counts.provisional, 1);
  EXPECT_EQ(ranking.cards.at(0).series.key.host, "n4");
  EXPECT_EQ(ranking.cards.at(0).peers, 3);
  // The new card is nobody's peer yet.
  EXPECT_EQ(ranking.cards.at(1).peers, 2);
}

TEST_F(RankTest, CardsOfNoRecordedModelAreRankedOnlyAmongThemselves) {
  Rounds(12, [this] {
    return std::vector{RunOf(1, 100, ""), RunOf(2, 100, ""), RunOf(3, 105, ""), RunOf(4, 900)};
  });
  const Ranking ranking = Rank();
  ASSERT_THAT(ranking.cards, SizeIs(3));
  EXPECT_EQ(ranking.cards[0].model, "unknown model");
  EXPECT_NEAR(ranking.cards[0].percent_worse, 5, 0.01);
  EXPECT_TRUE(ranking.cards[0].provisional);
}

using FleetReportTest = RankTest;

TEST_F(FleetReportTest, TellsOfIncidentsTheirTimesCardsCoverageAndVersions) {
  Enrol(1, "NVIDIA H100", {{"rack", "r1"}});
  Enrol(9, "NVIDIA H100", {{"rack", "r1"}});
  Rounds(20, {100, 100, 100, 100, 100});
  Rounds(8, {100, 120, 100, 100, 100});
  Rounds(12, {100, 100, 100, 100, 100});
  Rounds(8, [this] {
    Measurement upgraded = RunOf(3, 105);
    upgraded.environment["driver"] = "560.35";
    return std::vector{upgraded};
  });
  const Incident first = Incidents().back();
  ASSERT_TRUE(first.resolved);
  EXPECT_THAT(
      ReportOn(),
      AllOf(HasSubstr("Incidents: 2 opened, 1 resolved, 1 still open."),
            HasSubstr(fmt::format("| {}h | {}h | recovered |", (first.opened - Since(first)) / 1h,
                                  (*first.resolved - first.opened) / 1h)),
            HasSubstr("Worst against peers: n3 GPU-00000003 5.0%."),
            HasSubstr("Worsening: 1 device, led by n3 "), HasSubstr("5 of 6 devices (83%)"),
            HasSubstr("| n9 | GPU-00000009 | NVIDIA H100 | never |"),
            HasSubstr("| Driver | 550.90 | 4 | 4 | n1, n2, n4 and 1 more |"),
            HasSubstr("| Driver | 560.35 | 1 | 1 | n3 |")));
  EXPECT_THAT(ReportOn({.selector = {.labels = {{"rack", "r1"}}}}),
              AllOf(HasSubstr("0 opened, 0 resolved, 0 still open"), HasSubstr("1 of 2 devices"),
                    Not(HasSubstr("n3"))));
  EXPECT_THAT(ReportOn({.period = {kStart, first.opened + 1min}}),
              AllOf(HasSubstr("1 opened, 0 resolved, 1 still open"), HasSubstr("led by n2 ")));
  clock_.Advance(24h * 30);
  EXPECT_THAT(ReportOn(), AllOf(HasSubstr("0 opened, 0 resolved, 1 still open"),
                                HasSubstr("0 of 6 devices"), HasSubstr("stale")));
  EXPECT_THAT(ErrorOf([this] { ReportOn({.selector = {"m*"}}); }),
              HasSubstr("nothing matches host m*"));
  EXPECT_THAT(ErrorOf([this] { ReportOn({.period = {clock_.Now() + 1h}}); }),
              HasSubstr("cannot begin"));
}

using DeviceReportTest = RankTest;

TEST_F(DeviceReportTest, HasWhatAVendorWantsAlsoAfterTheCardIsRetiredAndNamesNoOtherHost) {
  Enrol(2, "NVIDIA H100", {});
  Rounds(20, {100, 100, 100, 100});
  Rounds(6, [this] {
    std::vector runs{RunOf(1, 100), RunOf(2, 120), RunOf(3, 119), RunOf(4, 100)};
    runs[1].environment["driver"] = runs[2].environment["driver"] = "560.35";
    runs[1].command = {"./bench", "--gpu", "0; reboot"};
    return runs;
  });
  const std::string report = ReportOn({.device = "GPU-00000002"});
  EXPECT_THAT(report, AllOf(HasSubstr("- Serial number: SN2"), HasSubstr("- Id: " + GpuOf(2)),
                            HasSubstr("- Driver: 560.35"), HasSubstr("| Driver | 550.90 |"),
                            HasSubstr("20% slower than the median of 3 like peers"),
                            HasSubstr("also about 1 other host"), HasSubstr("┄ peer median"),
                            HasSubstr("read it first: ./bench --gpu '0; reboot'"),
                            HasSubstr("qualify --level standard --device " + GpuOf(2)),
                            Not(HasSubstr("n3"))));
  EXPECT_EQ(ReportOn({.selector = {"n2"}, .device = "0"}), report);
  EXPECT_EQ(ReportOn({.device = "SN2"}), report);
  Act({.kind = ActionKind::kRetire, .filter = {.host = "n2"}, .device = GpuOf(2)});
  EXPECT_THAT(ReportOn({.device = GpuOf(2), .format = ReportFormat::kHtml}),
              AllOf(HasSubstr("20% slower than the median"), HasSubstr("<circle"),
                    HasSubstr("a run of a peer"), Not(HasSubstr("<script")),
                    Not(HasSubstr("href=")), Not(HasSubstr("src="))));
  EXPECT_THAT(ErrorOf([this] { ReportOn({.device = "GPU-0"}); }), HasSubstr("names 4 devices"));
  EXPECT_THAT(ErrorOf([this] { ReportOn({.device = "GPU-f"}); }),
              HasSubstr("no device is known as"));
}

TEST_F(DeviceReportTest, AnImportedCardIsFoundByItsSerialAndHasProvisionalPeers) {
  Rounds(1, [this] {
    std::vector runs{RunOf(1, 100), RunOf(2, 120), RunOf(3, 100), RunOf(4, 900, "NVIDIA T4")};
    runs[1].environment["serial"] = "1652";
    return runs;
  });
  EXPECT_THAT(ReportOn({.device = "1652"}),
              AllOf(HasSubstr("- Id: " + GpuOf(2)),
                    HasSubstr("20% slower than the median of 2 like peers (provisional).")));
  EXPECT_THAT(ReportOn({.device = GpuOf(4)}), HasSubstr("too few peers"));
}

TEST_F(FleetReportTest, APastPeriodHasTheVersionsOfThatTime) {
  Rounds(3, {100, 100});
  const TimePoint until = clock_.Now() + 1min;
  Rounds(2, [this] {
    Measurement upgraded = RunOf(1, 100);
    upgraded.environment["driver"] = "560.35";
    return std::vector{upgraded};
  });
  EXPECT_THAT(ReportOn({.period = {.until = until}}), HasSubstr("Drivers: 550.90 on 2 hosts."));
}

TEST_F(DeviceReportTest, FollowsAVendorsIdFromHostToHostButNoOtherName) {
  Rounds(2, [this] {
    std::vector runs{RunOf(1, 100), RunOf(2, 100), RunOf(3, 100)};
    runs[0].key.host = HostOf(round_ == 0 ? 8 : 1);
    runs[1].key.device = runs[2].key.device = "gpu0";
    return runs;
  });
  EXPECT_THAT(ReportOn({.device = GpuOf(1)}), HasSubstr("- Host: n1\n- Earlier hosts: n8"));
  EXPECT_THAT(ErrorOf([this] { ReportOn({.device = "gpu0"}); }), HasSubstr("add --host"));
  EXPECT_THAT(ReportOn({.selector = {"n3"}, .device = "gpu0"}), HasSubstr("- Host: n3\n"));
}

using FaultReportTest = WithQuestions<WithWatchedHost<DaemonRig>>;

TEST_F(FaultReportTest, ListsTheEventsOfTheCardWithTheirLogLines) {
  HardwareEvent fault = Xid(79, 1);
  fault.text = "NVRM: Xid (PCI:0000:2b:00): 79, GPU has fallen off the bus.";
  Tell({fault, Xid(48, 2)});
  EXPECT_THAT(
      ReportOn({.device = "GPU-1"}),
      AllOf(HasSubstr("Hardware events: Xid 79 (1 time)."), HasSubstr("| " + fault.text + " |"),
            HasSubstr("PCI address: 0000:2b:00.0"), Not(HasSubstr("Xid 48"))));
  EXPECT_THAT(ReportOn(),
              AllOf(HasSubstr("| Xid 79 | rig-07 GPU-1 |"), HasSubstr("| hardware-fault |")));
}

using QuestionPagesTest = WithFleet<WebRig>;

TEST_F(QuestionPagesTest, SelectAsTheCommandsDoAndKeepUsersTextAsText) {
  const std::string name = "<ins a=\"'>|*x*`{{id}}";
  Enrol(1, name, {{"rack", "r1"}, {"pool", "a b"}});
  Rounds(10, [&] {
    return Collect(std::array{1, 2, 3, 10, 11}, [&](int number) {
      Measurement run = RunOf(number, number == 10 ? 130 : 100, name);
      run.key.benchmark = run.unit = run.environment["driver"] = name;
      return run;
    });
  });
  for (const std::string page : {"/rank", "/report.html", "/report.html?device=GPU-0000000a"}) {
    EXPECT_THAT(Get(page).body,
                AllOf(HasSubstr("&lt;ins"), Not(HasSubstr("<ins")), HasSubstr("30%")))
        << page;
  }
  EXPECT_THAT(Get("/report.md").body,
              AllOf(HasSubstr("&lt;ins a=\"'>\\|\\*x\\*\\`"), Not(HasSubstr("<ins"))));
  EXPECT_THAT(Get("/rank").body, AllOf(HasSubstr("5 devices, median 0.00%, worst 30%"),
                                       HasSubstr("<rect class=\"far\"")));
  for (const std::string page : {"/rank", "/"}) {
    EXPECT_THAT(Get(page + "?host=n%5B10-11%5D").body,
                AllOf(HasSubstr("name=n11"), Not(HasSubstr("name=n1\""))))
        << page;
    EXPECT_THAT(Get(page + "?label=pool=a+b+rack=r1,r2&model=INS").body,
                AllOf(HasSubstr("name=n1\""), Not(HasSubstr("name=n11"))))
        << page;
  }
  EXPECT_THAT(Get("/incidents?host=n10,n11&since=1d").body, HasSubstr("incident/1"));
  EXPECT_THAT(Get("/incidents?label=rack=r1").body, Not(HasSubstr("incident/1")));
  for (const std::string page :
       {"/rank?host=n%5B1-", "/rank?benchmark=gemm&since=soon", "/?label=rack",
        "/incidents?since=soon", "/report.html?since=1d&until=2d", "/report.md?device=none"}) {
    EXPECT_EQ(Get(page).status, 400) << page;
  }
}

// The clock starts on a Sunday at midnight.
using WeeklyReportTest = WithFleet<ChannelRig>;

TEST_F(WeeklyReportTest, ComesOnceAWeekThroughRestartsAndFailures) {
  const auto open = [this] { OpenHook("webhook", "report = 'mon 8:00'\nhost = 'n[1,10]'"); };
  open();
  Deliver(0s);
  Rounds(2, {100, 100, 100});
  Deliver(29h + 59min);
  EXPECT_EQ(hook_.requests(), 0);
  hook_.AnswerWith(503);
  Deliver(1min);
  Deliver(1min);
  EXPECT_EQ(hook_.requests(), 1);
  hook_.AnswerWith(200);
  open();
  Deliver(10min);
  open();
  Deliver(24h);
  ASSERT_THAT(hook_.events(), ElementsAre("report"));
  const Json report = hook_.accepted().at(0);
  EXPECT_EQ(report["until"].AsText(), "2026-03-02T08:00:00Z");
  EXPECT_THAT(report["markdown"].AsText(), HasSubstr("1 of 1 device"));
  EXPECT_THAT(report["link"].AsText(),
              StartsWith("https://lab:7412/report.html?host=n%5B1,10%5D&since="));
  // A daemon that was down for weeks sends only the latest.
  Deliver(24h * 21);
  Deliver(1h);
  ASSERT_THAT(hook_.accepted(), SizeIs(2));
  EXPECT_EQ(hook_.accepted().at(1)["until"].AsText(), "2026-03-23T08:00:00Z");
}

TEST_F(WeeklyReportTest, FitsTheSmallestChatMessageAndMentionsNobody) {
  OpenHook("discord", "report = 'Monday 08:00'\nseverity = 'critical'");
  Deliver(0s);
  const auto runs = [this](double slow) {
    return Collect(std::array{1, 2, 3, 4, 5, 6, 7}, [&](int number) {
      Measurement run = RunOf(number, number < 4 ? slow : 100);
      run.key.host = run.environment["driver"] =
          "@everyone" + std::string(900, '*') + HostOf(number);
      return run;
    });
  };
  Rounds(15, [&] { return runs(100); });
  Rounds(6, [&] { return runs(110); });
  Deliver(12h);
  ASSERT_THAT(hook_.accepted(), SizeIs(1));
  const std::string text = hook_.accepted().at(0)["content"].AsText();
  EXPECT_LE(text.size(), 2000U);
  EXPECT_THAT(text, AllOf(StartsWith("**Fleet report"), HasSubstr("Coverage"),
                          HasSubstr("/report.html"), Not(HasSubstr("@everyone"))));
}

TEST_F(WeeklyReportTest, NeedsADayATimeAndAChannelThatPeopleRead) {
  for (const std::string bad : {"weekly", "Mon", "08:00", "Mo 08:00", "Mon 24:00"}) {
    EXPECT_THAT(ErrorOf([&] { OpenHook("slack", "report = '" + bad + "'"); }),
                HasSubstr("\"Mon 08:00\""))
        << bad;
  }
  EXPECT_THAT(ErrorOf([this] { OpenHook("alertmanager", "report = 'Mon 08:00'"); }),
              HasSubstr("report"));
}

}  // namespace
}  // namespace benchwatch::daemon::questions_test
