# Copy to .github/workflows/shaders.yml, and set these in the repository:
#   variables  SHADERD_TARBALL (the URL of what `packaging/build tarball` made), SHADERD_REMOTE (s3://bucket/prefix), AWS_REGION
#   secrets    AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY
# One job keeps its cache as a bundle, with no server. The other fills a store that a team shares.
name: shaders
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  SHADERD_TARBALL: ${{ vars.SHADERD_TARBALL }}

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Install shaderd
        shell: bash
        run: curl -fsSL "$SHADERD_TARBALL" | sudo tar -xz -C /usr/local --strip-components=1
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
      AWS_REGION: ${{ vars.AWS_REGION }}
      AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
      AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
    steps:
      - uses: actions/checkout@v4
      - name: Install shaderd
        shell: bash
        run: curl -fsSL "$SHADERD_TARBALL" | sudo tar -xz -C /usr/local --strip-components=1
      - run: shaderctl warm shaders --shard ${{ matrix.shard }}/2 --message-format github
