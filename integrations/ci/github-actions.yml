# Copy to .github/workflows/shaders.yml. The runner needs shaderd installed.
# One job keeps its cache as a bundle, with no server. The other fills a store that a team shares.
name: shaders
on:
  pull_request:
  push:
    branches: [main]

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: shaders.bundle
          key: shaders-${{ github.sha }}
          restore-keys: shaders-
      # The first run has no bundle, and a damaged one only costs time.
      - run: shaderctl cache import shaders.bundle || true
      - run: shaderctl build shaders --message-format github
      - run: shaderctl cache export shaders.bundle --project shaders

  warm:
    # Whoever writes to a shared store is trusted, so only reviewed code may.
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    strategy:
      matrix:
        shard: [1, 2]
    env:
      SHADERD_REMOTE: ${{ vars.SHADERD_REMOTE }}
      SHADERD_REMOTE_WRITE: "1"
      AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
      AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
    steps:
      - uses: actions/checkout@v4
      - run: shaderctl warm shaders --shard ${{ matrix.shard }}/2 --message-format github
