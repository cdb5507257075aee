extends: default
rules:
  document-start: disable
  line-length: {max: 120}
  # GitHub's workflows have the key "on".
  truthy: {check-keys: false}
  # Examples in a values file are comments at the depth where they would go.
  comments-indentation: disable
