// What test_collector.py profiles. Each argument is one step, such as `scale=5`.
#include <hip/hip_runtime.h>

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

extern "C" __global__ void scale(float *values)
{
    values[threadIdx.x] *= 2;
}

extern "C" __global__ void shift(float *values)
{
    values[threadIdx.x] += 1;
}

static void must(hipError_t status)
{
    if (status == hipSuccess)
        return;
    std::fprintf(stderr, "%s\n", hipGetErrorString(status));
    std::exit(9);
}

static void launch(void (*kernel)(float *), int times)
{
    for (int i = 0; i < times; i++)
        kernel<<<4, 64>>>(nullptr);
    must(hipGetLastError());
    must(hipDeviceSynchronize());
}

static void upload(size_t bytes)
{
    void *device, *host;
    must(hipMalloc(&device, bytes));
    must(hipHostMalloc(&host, bytes));
    must(hipMemcpy(device, host, bytes, hipMemcpyHostToDevice));
}

// A value may be the name of a variable.
extern "C" void step(const char *text)
{
    std::string word = text, name = word.substr(0, word.find('='));
    std::string value = word.substr(word.find('=') + 1);
    const char *variable = std::getenv(value.c_str());
    int number = std::atoi(variable ? variable : value.c_str());
    if (name == "scale" || name == "shift")
        launch(name == "scale" ? scale : shift, number);
    else if (name == "device")
        must(hipSetDevice(number));
    else if (name == "upload")
        upload(number);
    else if (name == "print")
        std::printf("%s=%s\n", value.c_str(), variable ? variable : "");
    else if (name == "touch")
        std::fclose(std::fopen(value.c_str(), "w"));
    else if (name == "serve")
        for (;; usleep(10000))
            launch(scale, 1);
    else if (name == "pause")
        pause();
    else if (name == "exit")
        std::exit(number);
    else
        std::abort();
    std::fflush(stdout);
}

int main(int count, char **words)
{
    for (int i = 1; i < count; i++)
        step(words[i]);
    return 0;
}
