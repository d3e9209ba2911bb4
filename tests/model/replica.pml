/* A catalog process: lib/journal/protocol.c, with one request at a time. Each step is one storage
 * request, or one decision. */

byte sends_left[READ + 1] = { SENDS };
byte faults_left = FAULTS;
byte crashes;

/* The clients' answers. */

inline answer(outcome) {
    if
    :: request < COMMITS && outcome != 0 -> told[request] = outcome; check_store()
    :: else
    fi;
    request = NONE;
    arrived_at = 0;
    confirmed = false;
    written = false
}

/* Invariant 6: the answer is a verdict on `known`, which must be as new as the request. */
inline answer_from_known(verdict) {
    require(replies_are_current, (known.contents.position >= arrived_at));
    answer(verdict)
}

/* The failure of a retry says nothing of the first attempt. */
inline answer_failed() {
    answer((request == KEYED && sends_left[KEYED] == 0 -> 0 : not_applied))
}

inline accept(wanted) {
    request == NONE && sends_left[wanted] > 0 ->
    sends_left[wanted]--;
    request = wanted;
    arrived_at = root.contents.position;
    if
    :: wanted == KEYED && told[KEYED] == not_applied -> told[KEYED] = 0
    :: else
    fi
}

inline withdraw() {
#ifdef WITHDRAWN_IS_FAILED
    answer_failed()
#else
    if
    :: written -> answer(0)
    :: else -> answer_failed()
    fi
#endif
}

/* Building a write. */

#define is_replay (request == KEYED && known.contents.has_key)
#define is_too_old (request == KEYED && known.contents.keys_forgotten)
#define is_refused (request == GUARDED && known.contents.applied[PLAIN] > 0)
#define needs_record (request < COMMITS && !is_replay && !is_too_old && !is_refused)

#define one_built_since(name, first) (segment_generation[name % COMPACTIONS] >= first -> bit_of(name) : 0)
#define built_since(first) (one_built_since(0, first) | one_built_since(1, first) | one_built_since(2, first))
#define may_be_rebased(offer) (offer.contents.first_open > offer.generation && \
                               offer.generation >= known.contents.first_open && \
                               (offer.contents.segments & ~known.contents.segments & \
                                ~built_since(known.contents.first_open)) == 0)

#ifdef INSTALLED_ON_ANY_GENERATION
#define is_overtaken(offer) false
#define is_stale(offer) (offer.contents.position < known.checkpoint_position || \
                         known.generation == COMPACTIONS)
#else
#define is_overtaken(offer) (offer.generation < known.generation)
#define is_stale(offer) (is_overtaken(offer) && !may_be_rebased(offer))
#endif
#define is_ahead(offer) (offer.generation > known.generation || \
                         offer.contents.position > known.contents.position)

inline begin_write() {
    write.exists = true;
    write.if_version = version_of(known);
    write.if_length = length_of(known)
}

inline add_request() {
    if
    :: needs_record ->
        sequence++;
        write.frame = frame_of(writer, sequence, request);
        add_frame(write.next, write.frame);
        written = true
    :: else
    fi
}

/* Invariant 8: root_rewrite. A waiting commit goes in the same write. */
inline install(offer) {
    begin_write();
    if
    /* rebase_offer: the fold's segments, and those rolled since. */
    :: is_overtaken(offer) ->
        copy_root(write.next, known);
        write.next.contents.first_open = offer.contents.first_open;
        write.next.contents.segments =
            offer.contents.segments | (known.contents.segments & built_since(offer.generation))
    :: else ->
        write.next.checkpoint_position = offer.contents.position;
        copy_contents(write.next.contents, offer.contents);
#ifndef LATER_FRAMES_DROPPED
        for (at : offer.contents.position .. known.contents.position - 1) {
            add_frame(write.next, known.frames[at])
        }
#endif
    fi;
    write.next.generation = known.generation + 1;
    add_request()
}

/* Ending a write. A request that stays is validated again (invariant 2). */

inline forget_write() {
    copy_write(write, no_write);
    in_doubt = false;
    reads_first = false;
    written = false
}

inline write_applied() {
    if
    :: written -> answer(acknowledged)
    :: else
    fi;
    forget_write()
}

inline doubt() {
    in_doubt = true;
    reads_first = true
}

inline write_refused() {
#ifdef REFUSAL_BELIEVED
    forget_write();
    copy_root(known, root)
#else
    doubt()
#endif
}

#ifdef FAILED_RESEND_BELIEVED
#define may_have_landed false
#else
#define may_have_landed in_doubt
#endif

inline write_failed() {
    if
    :: may_have_landed -> doubt()
    :: !may_have_landed && written -> answer_failed(); forget_write()
    :: else -> forget_write()
    fi
}

#define is_in_ledger (known.contents.sequence[writer] == sequence)

#ifdef FORGOTTEN_IS_REFUSED
#define is_forgotten false
#else
#define is_forgotten (known.contents.sequence[writer] == 0 && \
                      known.contents.writers_forgotten_through > write.if_version % 8)
#endif

/* Invariant 5: ledger_judge_write. */
inline settle() {
    if
    :: written && is_in_ledger -> answer(acknowledged)
    :: written && is_forgotten -> answer(0)
    :: else
    fi;
#ifdef NOT_VALIDATED_AGAIN
    if
    :: written ->
        begin_write();
        copy_root(write.next, known);
        add_frame(write.next, write.frame)
    :: else -> forget_write()
    fi
#else
    forget_write()
#endif
}

#ifdef SAME_LENGTH_IS_UNCHANGED
#define is_unchanged (length_of(known) == length_of(root))
#else
#define is_unchanged (version_of(known) == version_of(root))
#endif

inline read_root() {
    reads_first = false;
    confirmed = request != NONE;
    if
    :: is_unchanged ->
#ifdef SETTLED_BEFORE_THE_VERSION_MOVES
        if
        :: write.exists -> settle()
        :: else
        fi
#else
        skip
#endif
    :: else ->
        copy_root(known, root);
        if
        :: write.exists -> settle()
        :: else
        fi
    fi
}

/* An offer stands until it is found stale, so it is tried again after a lost race, and both
 * replicas may try it at once. */
inline take_offer(number) {
    offered[number] && !write.exists ->
    if
    :: is_stale(offers[number]) ->
        offered[number] = false;
        copy_root(offers[number], no_root)
    :: !is_stale(offers[number]) && is_ahead(offers[number]) -> read_root()
    :: else -> install(offers[number])
    fi
}

inline crash() {
    answer(0);
    forget_write();
    copy_root(known, root);
    sequence = 0;
#ifndef WRITER_ID_REUSED
    writer = REPLICAS + crashes;
#endif
    crashes++
}

#ifdef ANSWERED_WITHOUT_A_READ
#define may_answer true
#else
#define may_answer confirmed
#endif

#define sends (write.exists && !reads_first)
#define has_verdict (!write.exists && request != NONE && !needs_record)
#define fault(possible) possible && faults_left > 0 -> faults_left--

proctype replica(byte place) {
    byte writer = place, sequence;
    Root known;
    Write write;
    bool in_doubt, reads_first;
    byte request = NONE, arrived_at;
    bool confirmed, written;

end:
    do
    /* PLAIN and GUARDED come to different replicas, and the others to either. */
    :: d_step { accept(place) }
    :: d_step { accept(KEYED) }
    :: d_step { accept(READ) }
    :: d_step { take_offer(0) }
#if COMPACTORS > 1
    :: d_step { take_offer(1) }
#endif
    :: d_step { !write.exists && needs_record ->
        begin_write();
        write.appends = APPENDS;
        copy_root(write.next, known);
        add_request() }
    :: d_step { has_verdict && may_answer ->
        answer_from_known((is_replay -> acknowledged : (is_refused -> not_applied : 0))) }
    :: d_step { reads_first || has_verdict && !confirmed -> read_root() }
    :: d_step { sends && condition_holds(write) ->
        arrive(write);
        copy_root(known, write.next);
        write_applied() }
    :: d_step { sends && !condition_holds(write) -> write_refused() }

    /* The reply is lost. */
    :: d_step { fault(sends); arrive(write); doubt() }
    /* The HTTP client sent it twice, and the first copy caused the refusal of the second. */
    :: d_step { fault(sends); arrive(write); write_refused() }
    /* No reply comes, and the write is still on its way. */
    :: d_step { fault(sends && !late[place].exists);
        copy_write(late[place], write);
        drop_if_hopeless(place);
        doubt() }
    /* This copy will never land. */
    :: d_step { fault(sends); write_failed() }
    /* The request's deadline passes. */
    :: d_step { fault(request != NONE); withdraw() }
    :: d_step { fault(crashes < CRASHES); crash() }
    od
}
