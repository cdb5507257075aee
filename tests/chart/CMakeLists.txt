benchwatch_tests(chart_tests PRIVATE fmt::fmt)
add_dependencies(chart_tests packaged)
