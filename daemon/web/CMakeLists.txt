benchwatch_library(daemon_web
  PUBLIC daemon_overview daemon_queries daemon_questions
  PRIVATE core_comparison_report core_html core_verdict_report absl::cleanup absl::strings
          PkgConfig::httplib OpenSSL::SSL)
# A page's time goes into SQLite and the template engine, so more would only slow the build.
target_compile_options(daemon_web PRIVATE -Og)
# These two go over every series of the fleet.
set_source_files_properties(fleet.cc fleet_page.cc PROPERTIES COMPILE_OPTIONS -O2)
benchwatch_embed(daemon_web
  kBranchPart assets/commits/branch.html
  kCommitPart assets/commits/commit.html
  kCommitRangePart assets/commits/commit_range.html
  kCommitsStyle assets/commits/commits.css
  kComparePage assets/commits/compare.html
  kCountersPart assets/commits/counters.html
  kDashboardIcon assets/icon.svg
  kDashboardScript assets/dashboard.js
  kDashboardStyle assets/dashboard.css
  kDecisionsPage assets/decisions/decisions.html
  kDecisionsScript assets/decisions/decisions.js
  kDecisionsStyle assets/decisions/decisions.css
  kFabricPage assets/fabric.html
  kFleetPage assets/fleet.html
  kFormsPart assets/decisions/forms.html
  kHistoryPart assets/decisions/history.html
  kHostPage assets/host.html
  kIncidentCards assets/incident_cards.html
  kIncidentPage assets/incident.html
  kIncidentsPage assets/incidents.html
  kInForcePart assets/decisions/in_force.html
  kLayout assets/layout.html
  kLinks assets/links.html
  kLocalTimesScript assets/local_times.js
  kPeersPage assets/peers.html
  kProblemPage assets/problem.html
  kRankPage assets/questions/rank.html
  kRankStyle assets/questions/rank.css
  kRecentPart assets/decisions/recent.html
  kSelectorsPart assets/questions/selectors.html
  kSeriesPage assets/series.html
  kSignInPage assets/sign_in.html)
