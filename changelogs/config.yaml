---
title: kubenodes.openstack
changes_file: changelog.yaml
changes_format: combined
changelog_nice_yaml: true
changelog_sort: version
keep_fragments: false
notesdir: fragments
ignore_other_fragment_extensions: true
prelude_section_name: release_summary
prelude_section_title: Release Summary
trivial_section_name: trivial
use_fqcn: true
output:
  - file: CHANGELOG.md
    format: md
