# Save this in .github/workflows/, and the other files of this folder in .github/actions/benchwatch/.
name: benchmarks
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
  pull-requests: write
jobs:
  gate:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: make bench && ./bench --benchmark_repetitions=10 --benchmark_out=out.json
      - uses: ./.github/actions/benchwatch
        with:
          results: out.json
          pool: h100
          fail-on: missing
          server: perf.example.org:7411
          token: ${{ secrets.BENCHWATCH_TOKEN }}
