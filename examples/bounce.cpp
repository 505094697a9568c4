// Balls in a box, drawn in software, with no window: crafter-debug is how you see it.
//
//     crafter-debug native build
//     c++ -std=c++17 -g examples/bounce.cpp $(crafter-debug native flags) -o bounce
//     ./bounce --paused &
//     crafter-debug call spawn x=200 colour=gold
//     crafter-debug step --until 'bounces > 0' --get balls --screenshot bounce.png
#include <crafter_debug.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

constexpr int WIDTH = 320, HEIGHT = 180, RADIUS = 10;
constexpr float DT = 1.0f / 60;

struct Ball {
    float x, y, vx, vy;
    uint32_t colour;
};

struct World {
    std::vector<Ball> balls = {{40, 30, 90, 0, 0x38bdf8}};
    float gravity = 400;
    int32_t bounces = 0;
};

World world;
std::vector<uint32_t> screen(WIDTH * HEIGHT);

void move(Ball &ball) {
    ball.vy += world.gravity * DT;
    ball.x += ball.vx * DT;
    ball.y += ball.vy * DT;
    if (ball.x < RADIUS || ball.x > WIDTH - RADIUS) ball.vx = -ball.vx;
    if (ball.y > HEIGHT - RADIUS) {
        ball.y = HEIGHT - RADIUS;
        ball.vy *= -0.9f;
        world.bounces += 1;
        crafter_debug_log("debug", "bounce");
    }
}

void draw() {
    std::fill(screen.begin(), screen.end(), 0x0f172a);
    for (const Ball &ball : world.balls) {
        for (int dy = -RADIUS; dy <= RADIUS; dy++) {
            for (int dx = -RADIUS; dx <= RADIUS; dx++) {
                int x = int(ball.x) + dx, y = int(ball.y) + dy;
                bool is_seen = x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT;
                if (is_seen && dx * dx + dy * dy <= RADIUS * RADIUS) screen[y * WIDTH + x] = ball.colour;
            }
        }
    }
}

void spawn(crafter_debug_call call, const char *, void *) {
    float x = float(crafter_debug_number(call, "x")), y = float(crafter_debug_number(call, "y"));
    if (!(x >= RADIUS && x <= WIDTH - RADIUS && y >= 0 && y <= HEIGHT)) {
        return crafter_debug_fail(call, "That is outside the box.");
    }
    bool is_gold = std::string(crafter_debug_text(call, "colour")) == "gold";
    world.balls.push_back({x, y, -60, 0, is_gold ? 0xfacc15u : 0xfb7185u});
    crafter_debug_return(call, std::to_string(world.balls.size() - 1).c_str());
}

void list_balls(crafter_debug_call call, const char *, void *) {
    std::string json;
    for (const Ball &ball : world.balls) {
        json += (json.empty() ? "[" : ",[") + std::to_string(ball.x) + "," + std::to_string(ball.y) + "]";
    }
    crafter_debug_return(call, ("[" + json + "]").c_str());
}

void capture(crafter_debug_call call, const char *, void *) {
    crafter_debug_pixels pixels = {};
    pixels.size = sizeof pixels;
    pixels.data = screen.data();
    pixels.width = WIDTH;
    pixels.height = HEIGHT;
    pixels.format = "BGRX";
    crafter_debug_return_pixels(call, &pixels);
}

int main(int argc, char **argv) {
    crafter_debug_options options = {};
    options.size = sizeof options;
    options.start_paused = argc > 1 && std::string(argv[1]) == "--paused";
    crafter_debug_open(&options);
    crafter_debug_command("spawn", "x: float = 160, y: float = 20, colour: Literal['rose', 'gold'] = 'rose'",
                          "Add a ball and return its number.", spawn, nullptr);
    crafter_debug_watch_number("gravity", CRAFTER_DEBUG_FLOAT, &world.gravity);
    crafter_debug_watch_number("bounces", CRAFTER_DEBUG_INT32, &world.bounces);
    crafter_debug_watch("balls", list_balls, nullptr, nullptr);
    crafter_debug_set_capture(capture, nullptr);

    while (!crafter_debug_quit_requested()) {
        draw();
        crafter_debug_pump(0);
        if (crafter_debug_advance()) {
            for (Ball &ball : world.balls) move(ball);
        }
        if (!crafter_debug_stepping()) std::this_thread::sleep_for(std::chrono::duration<float>(DT));
    }
    crafter_debug_close();
}
