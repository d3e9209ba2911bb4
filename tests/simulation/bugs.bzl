"""Protocol bugs for the simulator to catch. Each is one edit to a copy of a product file."""

# name: (file, its text, the text that takes its place, what the simulator must say)
BUGS = {
    "refusal_believed": (
        "protocol.c",
        "replica->in_doubt = true;",
        "if (result.outcome == WRITE_REFUSED) protocol_requeue_batch(replica); else replica->in_doubt = true;",
        "doubled|failed, yet landed|lost",
    ),
    "failed_resend_believed": (
        "protocol.c",
        "if (result.outcome == WRITE_FAILED && !replica->in_doubt) {",
        "if (result.outcome == WRITE_FAILED) {",
        "doubled|failed, yet landed|lost",
    ),
    "judged_on_a_failed_write": (
        "protocol.c",
        "protocol_drop_sequel(replica); /* Its base may never exist. */",
        "",
        "unreadable|false damage|wrong state|failed, yet landed",
    ),
    "timeout_called_failure": (
        "protocol.c",
        "if (may_have_landed(replica, request)) {",
        "if (may_have_landed(replica, request) && false) {",
        "failed, yet landed",
    ),
    "read_joins_earlier_request": (
        "protocol.c",
        "return replica->confirmed > request->arrival;",
        "return replica->confirmed >= request->arrival;",
        "stale",
    ),
    "same_length_is_unchanged": (
        "protocol.c",
        "REQUIRE(bytes.size > 0, STORE_DAMAGED, \"it changed without growing\");",
        "",
        "stale|lost|unreadable|generations",
    ),
    "missing_segment_is_damage": (
        "protocol.c",
        "return is_first_miss || ",
        "return ",
        "false damage",
    ),
    "any_write_of_ours_counts": (
        "ledger.c",
        "writer->sequence == sequence ?",
        "writer->sequence <= sequence ?",
        "lost|stale|failed, yet landed",
    ),
    "forgotten_writer_is_refused": (
        "ledger.c",
        "> base_position ? WRITE_UNKNOWN :",
        "> base_position ? WRITE_REFUSED :",
        "doubled|failed, yet landed|lost",
    ),
    "unread_keys_are_new": (
        "ledger.c",
        "result = RECALL_NEEDS_SEGMENTS;",
        "result = RECALL_NOTHING;",
        "doubled|failed, yet landed",
    ),
    "forgotten_key_is_new": (
        "batch.c",
        "return key->made_ms != 0 &&",
        "return false && key->made_ms != 0 &&",
        "doubled|failed, yet landed",
    ),
    "changed_table_segment_reused": (
        "compaction.c",
        "resting_count += head_is_at_rest(head);",
        "resting_count += head->home != NULL;",
        "wrong state|false damage",
    ),
    "segments_of_a_slow_fold_collected": (
        "collection.c",
        "generation < root_first_open_generation(seen)",
        "generation < seen->header.generation",
        "segment lost",
    ),
    "unfinished_segments_collected": (
        "collection.c",
        "generation < root_first_open_generation(seen)",
        "generation <= root_first_open_generation(seen)",
        "segment lost",
    ),
    "silent_peer_did_nothing": (
        "relay.c",
        "if (sent.reason == REASON_COMMIT_STATE_UNKNOWN) {",
        "if (false) {",
        "doubled|failed, yet landed",
    ),
    "forwarded_commit_rerun_without_key": (
        "relay.c",
        "bool more = order->key->present;",
        "bool more = true;",
        "doubled|failed, yet landed",
    ),
    "failure_here_ends_doubt": (
        "relay.c",
        "(receipt.is_remembered && request_refusal_is_final(result.reason))",
        "result.reason != REASON_CONTENDED",
        "failed, yet landed",
    ),
    "forwarded_key_has_no_time": (
        "relay.c",
        "key->made_ms = clock_wall_ms();",
        "",
        "doubled|failed, yet landed",
    ),
}

def simulator(name, srcs = []):
    """A file among `srcs` takes the place of the library's that defines the same functions."""
    native.cc_binary(
        name = name,
        testonly = True,
        srcs = srcs,
        copts = ["-Wno-error"] if srcs else [],
        tags = ["manual"],
        deps = [":simulation"],
    )

def simulators_with_bugs():
    """Makes bug_NAME for each, and bugs.txt, which lists them with what must be said."""
    for name, (file, right, wrong, _) in BUGS.items():
        native.genrule(
            name = "plant_" + name,
            srcs = ["//lib/journal:" + file],
            outs = [name + ".c"],
            # It fails once the text is gone, so that no bug is quietly left out.
            cmd = """text=$$(<$<); right='%s'; wrong='%s'; [[ $$text == *"$$right"* ]] &&
                     printf '%%s\\n' "$${text//"$$right"/"$$wrong"}" >$@""" % (right, wrong),
            tags = ["manual"],
        )
        simulator("bug_" + name, [name + ".c"])
    native.genrule(
        name = "bugs",
        outs = ["bugs.txt"],
        cmd = "printf '%%s\\n' %s >$@" % " ".join(["'%s %s'" % (n, b[3]) for n, b in BUGS.items()]),
    )
