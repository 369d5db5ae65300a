# Merge into .gitlab-ci.yml, and set the variable SHADERD_TARBALL to the URL of what `packaging/build tarball` made.
# One job keeps its cache as a bundle, with no server. The other fills a store that a team shares.
.shaderd:
  image: debian:stable-slim
  before_script:
    - apt-get update -qq && apt-get install -y -qq ca-certificates curl
    - curl -fsSL "$SHADERD_TARBALL" | tar -xz -C /usr/local --strip-components=1

build-shaders:
  extends: .shaderd
  cache:
    key: shaders
    paths: [shaders.bundle]
  script:
    # The first run has no bundle, and a damaged one only costs time.
    - shaderctl cache import shaders.bundle || true
    - shaderctl build shaders
    - shaderctl cache export shaders.bundle --project shaders
  artifacts:
    paths: [shaders/shaders-out]

# Set SHADERD_REMOTE (s3://bucket/prefix), AWS_REGION, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY as protected
# variables: whoever writes to a shared store is trusted.
warm-shaders:
  extends: .shaderd
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  parallel: 2
  variables:
    SHADERD_REMOTE_WRITE: "1"
  script:
    - shaderctl warm shaders --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
