// Scoped threads, with a channel, a barrier and a mutex.
use std::sync::{mpsc, Barrier, Mutex};

fn main() {
    let (sender, receiver) = mpsc::channel();
    let (barrier, total) = (Barrier::new(6), Mutex::new(0u64));
    std::thread::scope(|scope| {
        for own in 0..6u64 {
            let (sender, barrier, total) = (sender.clone(), &barrier, &total);
            scope.spawn(move || {
                (0..200).for_each(|i| *total.lock().unwrap() += i * own);
                barrier.wait();
                sender.send(*total.lock().unwrap() + own).unwrap();
            });
        }
    });
    drop(sender);
    println!("{}", receiver.iter().sum::<u64>());
}
