# Merge into .gitlab-ci.yml. The image needs shaderd installed.
# One job keeps its cache as a bundle, with no server. The other fills a store that a team shares.
build-shaders:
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

# Set SHADERD_REMOTE and its credentials as protected variables: whoever writes to a shared store is trusted.
warm-shaders:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  parallel: 2
  variables:
    SHADERD_REMOTE_WRITE: "1"
  script:
    - shaderctl warm shaders --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL"
