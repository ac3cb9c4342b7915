/* A plugin for qemu-arm. The guest sets a mark by seeking a file relative to its position. At each
   mark, this appends a `struct segment` to the file "counts". Debian ships no header for plugins,
   so the calls are declared here. */
#include <stdint.h>
#include <stdio.h>

enum { LLSEEK = 140, MMAP2 = 192, READ_WRITE_EXECUTE = 7, STACK_BYTES = 1 << 20 };

_Bool qemu_plugin_mem_is_store(uint32_t info);
size_t qemu_plugin_tb_n_insns(void *block);
uint64_t qemu_plugin_tb_vaddr(void *block);
void *qemu_plugin_tb_get_insn(void *block, size_t index);
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, void *callback, int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(void *insn, void *callback, int flags, int rw, void *data);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void *callback);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, void *callback);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id, void *callback);
void qemu_plugin_register_atexit_cb(uint64_t id, void *callback, void *data);

int qemu_plugin_version = PLUGIN_VERSION;

struct part {
    int32_t instructions, depth; /* of its deepest store into the stack, in bytes */
};

/* From one mark to the next. MicroPython's own work is counted in three parts: before the first
   compiled instruction, between the first and the last, and after the last. */
static struct segment {
    int32_t mark, least_depth;
    struct part compiled, before, between, after;
} segment;
static struct part *running = &segment.after;
static uint64_t stack_top, code_start, code_bytes;
static int is_mapping_code;
static FILE *counts;

static void on_compiled(unsigned cpu, void *instructions) {
    struct part *earlier = segment.compiled.instructions ? &segment.between : &segment.before;
    earlier->instructions += segment.after.instructions;
    if (segment.after.depth > earlier->depth)
        earlier->depth = segment.after.depth;
    segment.after = (struct part){0};
    running = &segment.compiled;
    running->instructions += (uintptr_t)instructions;
}

static void on_micropython(unsigned cpu, void *instructions) {
    running = &segment.after;
    running->instructions += (uintptr_t)instructions;
}

static void on_access(unsigned cpu, uint32_t info, uint64_t address, void *data) {
    if (!qemu_plugin_mem_is_store(info))
        return;
    if (!stack_top) /* A program's first store is a push. */
        stack_top = address;
    if (stack_top - address < STACK_BYTES) {
        int32_t depth = stack_top - address;
        if (depth > running->depth)
            running->depth = depth;
        if (depth < segment.least_depth)
            segment.least_depth = depth;
    }
}

static void on_translation(uint64_t id, void *block) {
    size_t count = qemu_plugin_tb_n_insns(block);
    int is_compiled = qemu_plugin_tb_vaddr(block) - code_start < code_bytes;
    void *callback = is_compiled ? on_compiled : on_micropython;
    qemu_plugin_register_vcpu_tb_exec_cb(block, callback, 0, (void *)count);
    for (size_t i = 0; i < count; i++)
        qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(block, i), on_access, 0, RW, 0);
}

static void on_call(uint64_t id, unsigned cpu, int64_t number, uint64_t a1, uint64_t a2,
                    uint64_t a3, uint64_t a4, uint64_t a5) {
    /* The unix port maps memory of its own for a native module. A bundle has one at a time. */
    is_mapping_code = number == MMAP2 && a3 == READ_WRITE_EXECUTE;
    if (is_mapping_code)
        code_bytes = a2;
    if (number == LLSEEK && a5 == SEEK_CUR) {
        segment.mark = a3;
        fwrite(&segment, sizeof segment, 1, counts);
        segment = (struct segment){.least_depth = STACK_BYTES};
    }
}

static void on_return(uint64_t id, unsigned cpu, int64_t number, int64_t result) {
    if (is_mapping_code)
        code_start = (uint32_t)result;
}

static void on_exit(uint64_t id, void *data) { fclose(counts); }

int qemu_plugin_install(uint64_t id) {
    counts = fopen("counts", "wb");
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(id, on_call);
    qemu_plugin_register_vcpu_syscall_ret_cb(id, on_return);
    qemu_plugin_register_atexit_cb(id, on_exit, 0);
    return 0;
}
