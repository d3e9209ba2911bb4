/* The store, and what must always be true of it. */

/* The requests. */
#define PLAIN 0
#define GUARDED 1 /* It requires that PLAIN has not been applied. */
#define KEYED 2   /* It has an idempotency key, and so may be sent again. */
#define READ 3
#define COMMITS 3
#define NONE 255

#define REPLICAS 2
#define WRITERS (REPLICAS + CRASHES)
#define POSITIONS 4 /* One more than the commits, so that a doubled one fits. */
#define bit_of(number) (1 << (number))

/* What replaying a root gives. */
typedef Contents {
    byte position;
    byte applied[COMMITS];
    bool requirement_broken;
    byte sequence[WRITERS]; /* Of each writer's last write, or 0 if the ledger has none. */
    byte written_at[WRITERS];
    byte writers_forgotten_through;
    bool has_key;
    bool keys_forgotten;
    byte first_open; /* root_first_open_generation. */
    byte segments /* A set. */
};

/* A frame is a writer, its sequence number and one commit. 0 is no frame. */
#define frame_of(writer, sequence, request) ((sequence) * 16 + (writer) * 4 + (request))
#define sequence_of(frame) ((frame) / 16)
#define writer_of(frame) ((frame) / 4 % 4)
#define request_of(frame) ((frame) % 4)

typedef Root {
    byte generation;
    byte checkpoint_position;
    byte frames[POSITIONS]; /* By position, from the checkpoint's on. */
    Contents contents
};

/* No two versions have equal bytes (invariant 4), but two may have equal lengths. */
#define version_of(root) (root.generation * 8 + root.contents.position)
#define length_of(root) (root.contents.position - root.checkpoint_position)

typedef Write {
    bool exists;
    bool appends;
    byte if_version;
    byte if_length;
    byte frame;
    Root next
};

Root root;
byte stored_segments; /* A set. */
byte segment_generation[COMPACTIONS];
Write late[REPLICAS]; /* Copies that are still on their way. */

mtype = { acknowledged, not_applied };
mtype told[COMMITS]; /* 0 while the outcome is unknown. */

/* Scratch, which means nothing outside one step. */
hidden byte i, at;
hidden Root no_root;
hidden Write no_write;

/* The properties. A failed assertion shows the name of one. */
hidden byte none_lost, none_doubled, failed_never_lands, validated_on_what_it_replaces;
hidden byte replies_are_current, named_segments_exist, segments_never_change, no_false_damage;

inline require(property, holds) {
    property = holds;
    assert(property)
}

inline check_store() {
    for (i : 0 .. COMMITS - 1) {
        require(none_lost, (told[i] != acknowledged || root.contents.applied[i] > 0));
        require(none_doubled, (root.contents.applied[i] <= 1));
        require(failed_never_lands, (told[i] != not_applied || root.contents.applied[i] == 0))
    }
    require(validated_on_what_it_replaces, (!root.contents.requirement_broken));
    require(named_segments_exist, ((root.contents.segments & ~stored_segments) == 0))
}

inline copy_contents(to, from) {
    to.position = from.position;
    for (i : 0 .. COMMITS - 1) {
        to.applied[i] = from.applied[i]
    }
    for (i : 0 .. WRITERS - 1) {
        to.sequence[i] = from.sequence[i];
        to.written_at[i] = from.written_at[i]
    }
    to.writers_forgotten_through = from.writers_forgotten_through;
    to.requirement_broken = from.requirement_broken;
    to.has_key = from.has_key;
    to.keys_forgotten = from.keys_forgotten;
    to.first_open = from.first_open;
    to.segments = from.segments
}

inline copy_root(target, source) {
    target.generation = source.generation;
    target.checkpoint_position = source.checkpoint_position;
    for (i : 0 .. POSITIONS - 1) {
        target.frames[i] = source.frames[i]
    }
    copy_contents(target.contents, source.contents)
}

inline copy_write(copy, original) {
    copy.exists = original.exists;
    copy.appends = original.appends;
    copy.if_version = original.if_version;
    copy.if_length = original.if_length;
    copy.frame = original.frame;
    copy_root(copy.next, original.next)
}

inline add_frame(onto, added) {
    onto.frames[onto.contents.position] = added;
    onto.contents.position++;
    onto.contents.requirement_broken = onto.contents.requirement_broken ||
        request_of(added) == GUARDED && onto.contents.applied[PLAIN] > 0;
    onto.contents.applied[request_of(added)]++;
    onto.contents.sequence[writer_of(added)] = sequence_of(added);
    onto.contents.written_at[writer_of(added)] = onto.contents.position;
    onto.contents.has_key = onto.contents.has_key || request_of(added) == KEYED
}

#ifdef APPEND_BY_LENGTH_ALONE
#define condition_holds(write) \
    (write.appends -> write.if_length == length_of(root) : write.if_version == version_of(root))
#else
#define condition_holds(write) (write.if_version == version_of(root))
#endif

/* No version comes twice, so such a copy would only multiply the states. */
inline drop_if_hopeless(place_of_copy) {
#ifndef APPEND_BY_LENGTH_ALONE
    if
    :: !condition_holds(late[place_of_copy]) -> copy_write(late[place_of_copy], no_write)
    :: else
    fi;
#endif
    skip
}

/* The store's conditional write. */
inline arrive(sent) {
    if
    :: condition_holds(sent) && sent.appends -> add_frame(root, sent.frame)
    :: condition_holds(sent) && !sent.appends -> copy_root(root, sent.next)
    :: else
    fi;
    drop_if_hopeless(0);
    drop_if_hopeless(1);
    check_store()
}

/* A late copy arrives at any time: after its writer has moved on or crashed, too. One that
 * arrives after everything else stands for one that is lost. */
active proctype network() {
end:
    do
    :: d_step { late[0].exists -> arrive(late[0]); copy_write(late[0], no_write) }
    :: d_step { late[1].exists -> arrive(late[1]); copy_write(late[1], no_write) }
    od
}
