// Brings Wine closer to Windows. Every Rust program imports this library, so each program under test loads it.

#include <windows.h>
#include <ntsecapi.h>
#include <string.h>
#include <wchar.h>
#include <winternl.h>

// The one function that Rust's standard library wants of it. Wine 8 has none.
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    return RtlGenRandom(bytes, (ULONG)count);
}

// Windows refuses a path of MAX_PATH characters unless it begins with \\?\. Wine takes any.
static BOOL refused(const WCHAR *path) {
    if (!path || wcsncmp(path, L"\\\\?\\", 4) == 0 || GetFullPathNameW(path, 0, NULL, NULL) <= MAX_PATH) return FALSE;
    SetLastError(ERROR_PATH_NOT_FOUND);
    return TRUE;
}

// On x86-64 the caller clears the arguments away, so one signature serves every function of up to seven.
typedef INT_PTR (*Call)(void *, void *, void *, void *, void *, void *, void *);

#define EACH_CALL(X) \
    X(CreateFileW, -1, 1) X(FindFirstFileExW, -1, 1) X(GetFileAttributesW, -1, 1) X(GetFileAttributesExW, 0, 1) \
    X(SetFileAttributesW, 0, 1) X(CreateDirectoryW, 0, 1) X(RemoveDirectoryW, 0, 1) X(DeleteFileW, 0, 1) \
    X(MoveFileExW, 0, 2) X(CopyFileExW, 0, 2)

#define DEFINE(name, failure, paths) \
    static Call wine_##name; \
    static INT_PTR strict_##name(void *a, void *b, void *c, void *d, void *e, void *f, void *g) { \
        return refused(a) || (paths == 2 && refused(b)) ? failure : wine_##name(a, b, c, d, e, f, g); \
    }
EACH_CALL(DEFINE)

// Wine 8's own has room for MAX_PATH characters only, where Windows' takes any path.
static DWORD WINAPI final_path(HANDLE file, WCHAR *path, DWORD room, DWORD flags) {
    struct { UNICODE_STRING name; WCHAR text[4096]; } object;
    if (NtQueryObject(file, ObjectNameInformation, &object, sizeof object, NULL) != 0 || object.name.Length < 8) {
        return GetFinalPathNameByHandleW(file, path, room, flags);
    }
    DWORD length = object.name.Length / sizeof(WCHAR);
    if (length >= room) return length + 1;
    wmemcpy(path, object.name.Buffer, length);
    path[1] = L'\\';  // From \??\ to \\?\.
    path[length] = 0;
    return length;
}

static void replace(IMAGE_THUNK_DATA *slot, Call *original, Call strict) {
    DWORD protection;
    VirtualProtect(slot, sizeof *slot, PAGE_READWRITE, &protection);
    *original = (Call)slot->u1.Function;
    slot->u1.Function = (ULONG_PTR)strict;
    VirtualProtect(slot, sizeof *slot, protection, &protection);
}

// Points the program's own imports of those functions at ours.
BOOL WINAPI DllMain(HINSTANCE library, DWORD reason, void *reserved) {
    if (reason != DLL_PROCESS_ATTACH) return TRUE;
    char *program = (char *)GetModuleHandleW(NULL);
    IMAGE_NT_HEADERS *headers = (void *)(program + ((IMAGE_DOS_HEADER *)program)->e_lfanew);
    DWORD imports = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    for (IMAGE_IMPORT_DESCRIPTOR *from = (void *)(program + imports); from->Name; from++) {
        IMAGE_THUNK_DATA *named = (void *)(program + from->OriginalFirstThunk);
        for (IMAGE_THUNK_DATA *slot = (void *)(program + from->FirstThunk); named->u1.Ordinal; named++, slot++) {
            if (IMAGE_SNAP_BY_ORDINAL(named->u1.Ordinal)) continue;
            const char *imported = (const char *)((IMAGE_IMPORT_BY_NAME *)(program + named->u1.AddressOfData))->Name;
#define REPLACE(name, failure, paths) \
    if (strcmp(imported, #name) == 0) replace(slot, &wine_##name, strict_##name);
            EACH_CALL(REPLACE)
            Call unused;
            if (strcmp(imported, "GetFinalPathNameByHandleW") == 0) replace(slot, &unused, (Call)final_path);
        }
    }
    return TRUE;
}
