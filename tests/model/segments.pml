/* Invariant 8: those who write, delete and read segments. Any of them may pause for any time
 * between two steps, and one that never goes on has crashed. */

bool offered[COMPACTORS];
Root offers[COMPACTORS]; /* The generation that it was built from, and the contents to go on from. */
byte compactions;

/* The root itself names only its newest segment, the directory, and that names the others. */
#define directory_of(set) ((set) >= 4 -> 4 : ((set) >= 2 -> 2 : (set)))

inline forget_writer(forgotten) {
    if
    :: offers[place].contents.written_at[forgotten] > offers[place].contents.writers_forgotten_through ->
        offers[place].contents.writers_forgotten_through = offers[place].contents.written_at[forgotten]
    :: else
    fi;
    offers[place].contents.sequence[forgotten] = 0;
    offers[place].contents.written_at[forgotten] = 0
}

inline forget_key() {
#ifndef KEY_FORGOTTEN_SILENTLY
    offers[place].contents.keys_forgotten = true;
#endif
    offers[place].contents.has_key = false
}

/* A compactor, or a catalog that compacts in the background. */
proctype compactor(byte place) {
    byte name;
end:
    do
    :: atomic {
        d_step {
            !offered[place] && compactions < COMPACTIONS ->
#ifdef SEGMENT_NAME_REUSED
            name = root.generation;
#else
            name = compactions;
#endif
            compactions++;
            offers[place].generation = root.generation;
            copy_contents(offers[place].contents, root.contents)
        }
#if !SEGMENTS
        /* Clocks decide nothing here, so anything may have expired. */
        if
        :: offers[place].contents.sequence[0] != 0 -> forget_writer(0)
        :: true
        fi;
        if
        :: offers[place].contents.sequence[1] != 0 -> forget_writer(1)
        :: true
        fi;
        if
        :: offers[place].contents.has_key -> forget_key()
        :: true
        fi;
#else
        /* A roll keeps the older segments, and a fold all but the directory, or none. */
        if
        :: true
        :: offers[place].contents.first_open = root.generation + 1;
            if
            :: offers[place].contents.segments =
                offers[place].contents.segments - directory_of(offers[place].contents.segments)
            :: offers[place].contents.segments = 0
            fi
        fi
    }
    d_step {
        require(segments_never_change, ((root.contents.segments & bit_of(name)) == 0));
        segment_generation[name] = offers[place].generation;
        stored_segments = stored_segments | bit_of(name);
        offers[place].contents.segments = offers[place].contents.segments | bit_of(name);
#endif
        offered[place] = true;
        name = 0
    }
    od
}

#ifdef SLOW_FOLD_COLLECTED
#define first_open_generation root.generation
#else
#define first_open_generation root.contents.first_open
#endif

#ifdef CURRENT_GENERATION_COLLECTED
#define is_old(name) (segment_generation[name] <= generation)
#else
#define is_old(name) (segment_generation[name] < generation)
#endif

inline delete(name) {
    (doomed & bit_of(name)) != 0 ->
    doomed = doomed & ~bit_of(name);
    stored_segments = stored_segments & ~bit_of(name);
    check_store()
}

/* Another collector, which never pauses. */
proctype prompt_collector() {
    d_step {
        for (i : 0 .. COMPACTIONS - 1) {
            if
            :: segment_generation[i] < first_open_generation ->
                stored_segments = stored_segments & (root.contents.segments | ~bit_of(i))
            :: else
            fi
        }
        check_store()
    }
}

/* One pass, which begins at any time: it reads the root, then the directory, lists and deletes. */
proctype collector() {
    byte generation, named, doomed;
    d_step {
        generation = first_open_generation;
#ifndef KEPT_SEGMENTS_COLLECTED
        named = root.contents.segments
#endif
    }
    d_step {
        if
        :: (directory_of(named) & ~stored_segments) != 0 ->
#ifdef MISSING_DIRECTORY_NAMES_NOTHING
            named = 0
#else
            generation = 0 /* It gives up: no segment is older than that. */
#endif
        :: else
        fi
    }
    d_step {
#ifdef GENERATION_READ_AFTER_NAMES
        generation = first_open_generation;
#endif
        for (i : 0 .. COMPACTIONS - 1) {
            doomed = doomed | (is_old(i) -> stored_segments & ~named & bit_of(i) : 0)
        }
        generation = 0;
        named = 0
    }
end:
    do
    :: d_step { delete(0) }
    :: d_step { delete(1) }
    :: d_step { delete(2) }
    od
}

/* Loads the segments of a root that may be long out of date. */
proctype reader() {
    byte named, missed;
    named = root.contents.segments;
end:
    do
    :: d_step {
        (named & ~stored_segments) != 0 ->
        missed = named & ~stored_segments
    }
    d_step {
#ifndef DAMAGE_WITHOUT_READING_AGAIN
        named = root.contents.segments;
#endif
        require(no_false_damage, ((named & missed) == 0));
        missed = 0
    }
    od
}
