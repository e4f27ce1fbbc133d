"""Properties of the marks and of the tag logic."""

from dataclasses import replace

from ansible_collections.kubenodes.openstack.plugins.module_utils._marks import MAX_DESCRIPTION_LENGTH, Mark
from ansible_collections.kubenodes.openstack.plugins.module_utils._tags import (
    MAX_KEY_LENGTH,
    MAX_TAG_LENGTH,
    build_cluster_tag,
    build_cluster_tags,
    diff_tags,
    get_tag_key,
    shorten_tag,
)
from hypothesis import given, settings
from hypothesis import strategies as st

property_settings = settings(derandomize=True, max_examples=100, deadline=None, database=None)
# A long common prefix forces tags to be shortened.
texts = st.builds(str.__add__, st.sampled_from(["", "x" * 70, "é" * 35]), st.text(min_size=1, max_size=12))
tags = st.sets(st.sampled_from(["a", "b", "a=1", "a=2", "b=1", "b=", "A=1", "a=1=2", "c/d=1"]))


@property_settings
@given(texts, texts, st.integers(1, 5000).map(str), texts, st.lists(texts, max_size=5))
def test_mark_round_trips(cluster, group, slot, machine, entries):
    mark = Mark.from_names(cluster, group, slot, machine, "kubelet")
    assert Mark.from_metadata(mark.to_metadata()) == mark
    mark_with_claims = replace(mark, stage="joining").replace_claims("t", entries).replace_claims("g", entries[:1])
    parsed = Mark.from_description(mark_with_claims.to_description())
    assert parsed == mark_with_claims
    assert all(parsed.has_claim("t", entry) for entry in entries)
    assert len(mark_with_claims.to_description()) <= MAX_DESCRIPTION_LENGTH
    assert len(mark.get_server_tag()) <= MAX_TAG_LENGTH


@property_settings
@given(texts, texts)
def test_marks_match_only_for_equal_cluster_names(first, second):
    assert Mark.from_names(first).is_same_cluster(Mark.from_names(second, "nodes")) == (first == second)
    assert not Mark.from_names(first).is_same_cluster(Mark.from_names(first + "2"))


@property_settings
@given(st.text(), st.dictionaries(st.sampled_from(["KubernetesCluster", "cluster", "kubenodes.cluster"]), st.text()))
def test_foreign_text_is_not_parsed_as_a_mark(text, metadata):
    assert Mark.from_description(text) is None
    assert Mark.from_description(f"copy of {Mark.from_names('prod').to_description()}") is None
    assert Mark.from_metadata(metadata) is None


@property_settings
@given(st.integers(1, MAX_KEY_LENGTH), texts, texts)
def test_shortened_tag_fits_keeps_its_key_and_stays_unique(key_length, first, second):
    key = "k" * key_length
    tag = shorten_tag(f"{key}={first}")
    assert (len(tag.encode()) <= MAX_TAG_LENGTH, get_tag_key(tag), shorten_tag(tag)) == (True, key, tag)
    assert (tag == shorten_tag(f"{key}={second}")) == (first == second)


@property_settings
@given(texts, texts, texts)
def test_cluster_filter_tag_is_among_the_written_tags(cluster, group, name):
    assert build_cluster_tag(cluster) in build_cluster_tags(cluster, group, name)


@property_settings
@given(tags, tags, tags)
def test_tag_change_converges_and_preserves_foreign_tags(current, desired, obsolete):
    change = diff_tags(current, desired, obsolete.__contains__)
    updated = (current | set(change.add)) - set(change.remove)
    keys = set(map(get_tag_key, desired)) - {None}
    assert updated == desired | {tag for tag in current - obsolete if get_tag_key(tag) not in keys}
    second_change = diff_tags(updated, desired, obsolete.__contains__)
    assert (second_change.add, second_change.remove) == ((), ())
    assert diff_tags(sorted(current, reverse=True), sorted(desired), obsolete.__contains__) == change
