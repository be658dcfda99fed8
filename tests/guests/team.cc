// A pool of more threads than cores, with a queue, futures and thread-local
// storage.

#include <condition_variable>
#include <cstdio>
#include <deque>
#include <future>
#include <thread>
#include <vector>

int
main()
{
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::packaged_task<long()>> tasks;
    std::vector<std::future<long>> results;
    std::vector<std::thread> pool;
    bool closed = false;
    static thread_local long scratch;
    for (int i = 0; i < 9; i++) {
        pool.emplace_back([&] {
            for (std::unique_lock lock(mutex);; lock.lock()) {
                changed.wait(lock, [&] { return closed || !tasks.empty(); });
                if (tasks.empty())
                    return;
                auto task = std::move(tasks.front());
                tasks.pop_front();
                lock.unlock();
                task();
            }
        });
    }
    for (long job = 0; job < 60; job++) {
        const std::lock_guard lock(mutex);
        tasks.emplace_back([job] {
            scratch = job;
            std::this_thread::sleep_for(std::chrono::microseconds(job));
            return scratch * scratch;
        });
        results.push_back(tasks.back().get_future());
        changed.notify_one();
    }
    long sum = 0;
    for (auto &each : results)
        sum += each.get();
    {
        const std::lock_guard lock(mutex);
        closed = true;
    }
    changed.notify_all();
    for (std::thread &each : pool)
        each.join();
    std::printf("%ld\n", sum);
}
