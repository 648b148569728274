/*
 * Sends peer 1 each key and mouse motion that SDL gives it, for a second. With PRESS_KEYS set it
 * queues a press of each of those letters itself, standing for a player.
 */
#include <SDL2/SDL.h>
#include <arpa/inet.h>

enum { FRAMES = 50, FRAME_MS = 20, FRAMES_PER_KEY = 5, PORT = 4000 };

static void press(char letter)
{
    SDL_Event key = { .key = { .type = SDL_KEYDOWN, .keysym.sym = letter } };
    SDL_Event motion = { .motion = { .type = SDL_MOUSEMOTION, .xrel = letter } };
    SDL_PushEvent(&key);
    SDL_PushEvent(&motion);
    SDL_SetModState(letter % 2 ? KMOD_LSHIFT : KMOD_NONE);
}

int main(void)
{
    const char *letters = getenv("PRESS_KEYS");
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    struct sockaddr_in to = { AF_INET, htons(PORT), { inet_addr("10.77.0.1") }, { 0 } };
    if (SDL_Init(SDL_INIT_EVENTS | SDL_INIT_TIMER) != 0)
        return 1;
    for (int frame = 0; frame < FRAMES; frame++, SDL_Delay(FRAME_MS)) {
        if (letters && *letters && frame % FRAMES_PER_KEY == 1)
            press(*letters++);
        for (SDL_Event event; SDL_PollEvent(&event);) {
            char line[64];
            int size =
                snprintf(line, sizeof line, "%s %d modifiers %d at %u\n",
                         event.type == SDL_KEYDOWN ? "key" : "motion",
                         event.type == SDL_KEYDOWN ? event.key.keysym.sym : event.motion.xrel,
                         SDL_GetModState(), SDL_GetTicks());
            fputs(line, stdout);
            sendto(fd, line, (size_t)size, 0, (struct sockaddr *)&to, sizeof to);
        }
    }
    SDL_Quit();
    return 0;
}
