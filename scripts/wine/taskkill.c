// Stands in for taskkill.exe. Wine's own takes every process with the right parent id for a child, even one that is older
// than the parent. Once ids have been reused, it kills strangers or never ends.
// `/T /F /PID ID` kills a tree, and `/PID ID` asks a process's windows to close.
#include <windows.h>
#include <tlhelp32.h>

static PROCESSENTRY32W processes[4096];
static int count;

/** Kills a process and its descendants, unless it started before `since`. */
static BOOL kill_tree(DWORD id, FILETIME since) {
  FILETIME created, unused;
  HANDLE process = OpenProcess(PROCESS_TERMINATE | PROCESS_QUERY_INFORMATION, FALSE, id);
  if (!process || !GetProcessTimes(process, &created, &unused, &unused, &unused)) return FALSE;
  if (CompareFileTime(&created, &since) <= 0 || id == GetCurrentProcessId()) return FALSE;
  BOOL killed = TerminateProcess(process, 1);
  for (int index = 0; index < count; index++) {
    if (processes[index].th32ParentProcessID == id) kill_tree(processes[index].th32ProcessID, created);
  }
  return killed;
}

static BOOL CALLBACK close_if_owned(HWND window, LPARAM id) {
  DWORD owner;
  GetWindowThreadProcessId(window, &owner);
  if (owner == id) PostMessageW(window, WM_CLOSE, 0, 0);
  return TRUE;
}

int wmain(int argc, wchar_t **argv) {
  DWORD id = _wtoi(argv[argc - 1]);
  if (argc == 3) return !EnumWindows(close_if_owned, id);
  if (argc != 5 || wcscmp(argv[1], L"/T") || wcscmp(argv[2], L"/F") || wcscmp(argv[3], L"/PID")) return 1;
  HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32W entry = {sizeof entry};
  for (BOOL more = Process32FirstW(snapshot, &entry); more && count < 4096; more = Process32NextW(snapshot, &entry)) {
    processes[count++] = entry;
  }
  return kill_tree(id, (FILETIME){0}) ? 0 : 128;
}
