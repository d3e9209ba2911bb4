/* `growler completion`. At each Tab a shell's script asks this program, which reads the answer off
 * the help. So neither the script nor the answers can fall behind a release. */
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/menu.h"
#include "cli/output.h"
#include "cli/usage.h"
#include "lib/service/flags.h"

#define NAME "growler completion"

/* With no candidates, each falls back on the names of files. */
static const struct {
    const char *shell;
    const char *script;
} scripts[] = {
    {"bash",
     "_growler() {\n"
     "    local name\n"
     "    COMPREPLY=()\n"
     "    while read -r name _; do\n"
     "        COMPREPLY+=(\"$name\")\n"
     "    done < <(growler completion candidates -- \"${COMP_WORDS[@]:1:COMP_CWORD-1}\" \"$2\" \\\n"
     "        2>/dev/null)\n"
     "}\n"
     "complete -o default -F _growler growler\n"},
    {"zsh",
     "#compdef growler\n"
     "_growler() {\n"
     "    local -a found\n"
     "    found=(${(f)\"$(growler completion candidates -- \"${(@)words[2,CURRENT-1]}\" "
     "\"$PREFIX\" \\\n"
     "        2>/dev/null)\"})\n"
     "    found=(${found/$'\\t'/:})\n"
     "    _describe growler found || _files\n"
     "}\n"
     "if [[ $funcstack[1] == _growler ]]; then _growler; else compdef _growler growler; fi\n"},
    {"fish", "function __growler_candidates\n"
             "    set -l before (commandline -opc)\n"
             "    set -l current (commandline -ct)\n"
             "    growler completion candidates -- $before[2..] \"$current\" 2>/dev/null\n"
             "end\n"
             "complete -c growler -f -n '__growler_candidates | string length -q' \\\n"
             "    -a '(__growler_candidates)'\n"},
};

typedef struct {
    const char *name;
    const char *summary;
    bool takes_value;
} entry;

typedef struct {
    entry *items;
    size_t count;
} entry_list;

/* The lines of the form "  NAME [ARGUMENTS]  SUMMARY", from the heading to the next text that
 * starts a line. */
static entry_list section(arena *memory, const char *help, const char *heading) {
    entry_list found = {0};
    const char *start = strstr(help, heading);
    text_list lines = text_split(memory, start == NULL ? "" : start + strlen(heading), '\n');
    for (size_t i = 0; i < lines.count && strchr(" ", lines.items[i][0]) != NULL; i++) {
        const char *line = lines.items[i] + strspn(lines.items[i], " ");
        const char *gap = strstr(line, "  ");
        if (line == lines.items[i] + 2 && gap != NULL) {
            size_t size = strcspn(line, " ");
            ARENA_PUSH(memory, found.items, found.count,
                       (entry){arena_printf(memory, "%.*s", (int)size, line),
                               text_trim(memory, gap), line + size < gap});
        }
    }
    return found;
}

static const entry *find(entry_list all, const char *name) {
    for (size_t i = 0; i < all.count; i++) {
        if (text_equal(all.items[i].name, name)) {
            return &all.items[i];
        }
    }
    return NULL;
}

/* From a child, since a command exits once it has printed its help. */
static status read_help(arena *memory, const menu_item *item, const char **out) {
    int ends[2];
    REQUIRE(pipe(ends) == 0, INTERNAL, "cannot make a pipe: %s", strerror(errno));
    pid_t child = fork();
    if (child == 0) {
        ASSERT(dup2(ends[1], STDOUT_FILENO) == STDOUT_FILENO);
        menu_exit_with_help(memory, item);
    }
    close(ends[1]);
    SCOPED(buffer_release) buffer help = {0};
    for (ssize_t size = 0; (size = read(ends[0], buffer_reserve(&help, KIB), KIB)) > 0;) {
        help.size += (size_t)size;
    }
    close(ends[0]);
    REQUIRE(child > 0 && waitpid(child, NULL, 0) == child, INTERNAL, "cannot read the help");
    *out = arena_text_from(memory, buffer_slice(&help));
    return OK;
}

/* A flag that is for some actions only says so: "With `create` or `set`: ...". */
static bool suits(arena *memory, const entry *offered, const entry *action) {
    if (action == NULL || !text_starts_with(offered->summary, "With `")) {
        return true;
    }
    const char *mention = strstr(offered->summary, arena_printf(memory, "`%s`", action->name));
    return mention != NULL && mention < offered->summary + strcspn(offered->summary, ":");
}

static void offer(arena *memory, entry_list all, const entry *action, const char *current) {
    for (size_t i = 0; i < all.count; i++) {
        if (text_starts_with(all.items[i].name, current) && suits(memory, &all.items[i], action)) {
            printf("%s\t%s\n", all.items[i].name, all.items[i].summary);
        }
    }
}

/* `before` are the words between `growler` and the one that is being typed. */
static status print_candidates(arena *memory, text_list before, const char *current) {
    const char *help = menu_help(memory);
    if (before.count > 0 && !text_equal(before.items[0], "help")) {
        TRY(read_help(memory, menu_find(memory, before.items[0]), &help));
    }
    entry_list actions = section(memory, help, "\nCommands:\n");
    entry_list flags = section(memory, help, "\nFlags:\n");
    const entry *action = NULL;
    bool is_value = false;
    for (size_t i = 1; i < before.count; i++) {
        const char *word = before.items[i];
        const entry *flag_typed = find(flags, word);
        action = action == NULL && !is_value ? find(actions, word) : action;
        /* bash makes a word of the `=`. */
        is_value = (flag_typed != NULL && flag_typed->takes_value) || text_equal(word, "=");
    }
    if (is_value || text_list_has(before, "--")) {
        return OK;
    }
    if (current[0] == '-') {
        offer(memory, flags, action, current);
    } else if (action == NULL) {
        offer(memory, actions, NULL, current);
    }
    return OK;
}

status command_completion(arena *memory, int argc, char **argv) {
    const flags_command command = {
        .name = NAME,
        .summary =
            "Prints a script that completes commands, actions and flags.\n\n"
            "Commands:\n"
            "  bash                   For ~/.bashrc.\n"
            "  zsh                    For ~/.zshrc after compinit, or as _growler in $fpath.\n"
            "  fish                   For ~/.config/fish/completions/growler.fish.\n"
            "  candidates -- WORD...  What the scripts call: ways to finish the last word.\n\n"
            "Examples:\n"
            "  source <(growler completion bash)\n"
            "  growler completion fish > growler.fish",
        .operands = "SHELL"};
    text_list words = flags_parse_or_exit(memory, &command, argc, argv);
    if (words.count > 1 && text_equal(words.items[0], "candidates")) {
        return print_candidates(memory, (text_list){words.items + 1, words.count - 2},
                                words.items[words.count - 1]);
    }
    for (size_t i = 0; words.count == 1 && i < COUNT_OF(scripts); i++) {
        if (text_equal_ignoring_case(words.items[0], scripts[i].shell)) {
            fputs(scripts[i].script, stdout);
            return OK;
        }
    }
    usage_exit(NAME, "give one shell: bash, zsh or fish");
}
