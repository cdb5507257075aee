pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
add_subdirectory(../store/overview overview)

benchwatch_library(daemon_web
  SOURCES access.cc fleet.cc fleet_page.cc host_page.cc http.cc incident_page.cc metrics.cc
          pages.cc series_chart.cc series_page.cc thinning.cc web_server.cc
  PUBLIC daemon_overview daemon_watch
  PRIVATE core_html PkgConfig::httplib OpenSSL::SSL)
# A page's time goes into SQLite and the template engine, so more would only slow the build.
target_compile_options(daemon_web PRIVATE -Og)
benchwatch_embed(daemon_web
  kDashboardIcon assets/icon.svg
  kDashboardScript assets/dashboard.js
  kDashboardStyle assets/dashboard.css
  kFleetPage assets/fleet.html
  kHostPage assets/host.html
  kIncidentCards assets/incident_cards.html
  kIncidentPage assets/incident.html
  kIncidentsPage assets/incidents.html
  kLayout assets/layout.html
  kProblemPage assets/problem.html
  kSeriesPage assets/series.html
  kSignInPage assets/sign_in.html)
