/* A libretro core that needs the virtual file system, as a new Stella does, and declares its
   option only through the interface OPTIONS. With REFUSES it takes no ROM. Its RAM shows what it
   was given, and its sound counts samples. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct vfs {
  const char *(*get_path)(void *);
  void *(*open)(const char *, unsigned, unsigned);
  int (*close)(void *);
  int64_t (*size)(void *), (*tell)(void *), (*seek)(void *, int64_t, int);
  int64_t (*read)(void *, void *, uint64_t), (*write)(void *, const void *, uint64_t);
  int (*flush)(void *), (*remove)(const char *), (*rename)(const char *, const char *);
  int64_t (*truncate)(void *, int64_t);
  int (*stat)(const char *, int32_t *), (*mkdir)(const char *);
  void *(*opendir)(const char *, bool);
  bool (*readdir)(void *);
  const char *(*entry_name)(void *);
  bool (*entry_is_directory)(void *);
  int (*closedir)(void *);
};
struct pair { const char *key, *value; };
static struct { const char *key, *texts[OPTIONS >= 67 ? 5 : 2]; struct pair choices[128]; const char *usual; }
    definitions[2] = {{"fceumm_letter", {"Letter"}, {{"a"}, {"b"}, {"c"}}, "b"}};

static bool (*environment)(unsigned, void *);
static void (*play)(int16_t, int16_t);
static char ram[0x800];
static int16_t samples;

void retro_set_environment(bool (*given)(unsigned, void *)) {
  void *english[2] = {definitions}, *v2[2] = {NULL, definitions}, *english_v2[2] = {v2};
  environment = given;
  given(OPTIONS, OPTIONS == 53 ? (void *)definitions : OPTIONS == 54 ? english : OPTIONS == 67 ? v2 : english_v2);
}

static bool keeps_files(struct vfs *fs) {
  void *file, *folder;
  int32_t size = 0;
  return fs->mkdir("saves") == 0 && fs->mkdir("saves") == -2 && fs->stat("saves", NULL) == 3 &&
         !fs->open("saves/absent", 1, 0) && (file = fs->open("saves/a", 3, 0)) &&
         fs->write(file, "hello", 5) == 5 && fs->flush(file) == 0 && fs->truncate(file, 4) == 0 &&
         fs->size(file) == 4 && fs->seek(file, -3, 2) == 0 && fs->tell(file) == 1 &&
         fs->read(file, ram + 1, 9) == 3 && !strcmp(fs->get_path(file), "saves/a") &&
         fs->close(file) == 0 && fs->rename("saves/a", "saves/b") == 0 &&
         fs->stat("saves/b", &size) == 1 && size == 4 && (folder = fs->opendir("saves", false)) &&
         fs->readdir(folder) && !strcmp(fs->entry_name(folder), "b") &&
         !fs->entry_is_directory(folder) && !fs->readdir(folder) && fs->closedir(folder) == 0 &&
         fs->remove("saves/b") == 0 && fs->stat("saves/b", NULL) == 0;
}

bool retro_load_game(const char **path) {
  struct { uint32_t version; struct vfs *fs; } request = {3};
  struct pair option = {"fceumm_letter"};
  if (REFUSES || !environment(45 | 0x10000, &request) || !environment(15, &option)) return false;
  ram[0] = option.value[0];
  return request.fs->stat(*path, NULL) == 1 && keeps_files(request.fs);
}

void retro_run(void) {
  for (int count = 0; count < 800; count++, samples++) play(samples, ~samples);
}

void retro_get_system_info(const char **info) { info[0] = "Picky", info[1] = "1"; }
void retro_set_audio_sample(void (*given)(int16_t, int16_t)) { play = given; }
void *retro_get_memory_data(unsigned kind) { return ram; }
size_t retro_get_memory_size(unsigned kind) { return sizeof ram; }
size_t retro_serialize_size(void) { return sizeof ram; }
bool retro_serialize(void *data, size_t size) { return memcpy(data, ram, size); }
bool retro_unserialize(const void *data, size_t size) { return memcpy(ram, data, size); }
void retro_init(void) {}
void retro_set_video_refresh(void *given) {}
void retro_set_audio_sample_batch(void *given) {}
void retro_set_input_poll(void *given) {}
void retro_set_input_state(void *given) {}
void retro_set_controller_port_device(unsigned port, unsigned device) {}
