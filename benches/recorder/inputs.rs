//! What the recorded work is done on. It is the same each time.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::Path;

use fastrand::Rng;

const TESTS: &str = "import random, pytest

@pytest.mark.parametrize('seed', range(400))
def test_sorting(seed):
    numbers = random.Random(seed).sample(range(10**6), 2000)
    assert sorted(numbers)[0] == min(numbers)
";

pub fn write(folder: &Path) -> io::Result<()> {
    let mut rng = Rng::with_seed(26);
    let words = Vec::from_iter(
        (0..2_000).map(|_| String::from_iter((0..rng.usize(2..10)).map(|_| rng.lowercase()))),
    );
    let mut lines = |count: usize, separator: &str| {
        let line =
            |_| [(); 4].map(|()| words[rng.usize(..words.len())].as_str()).join(separator) + "\n";
        String::from_iter((0..count).map(line))
    };
    for (root, files, length) in
        [("project", 1_500, 700), ("venv/lib/python3.12/site-packages", 6_000, 400)]
    {
        for index in 0..files {
            let package = folder.join(format!("{root}/package{}/part{}", index / 100, index / 10));
            fs::create_dir_all(&package)?;
            fs::write(package.join(format!("module{index}.py")), lines(length, " "))?;
        }
    }
    fs::write(folder.join("lines.csv"), lines(3_000_000, ","))?;
    fs::write(folder.join("test_sorting.py"), TESTS)
}

/// Answers `GET /N` with N megabytes, until this program ends.
pub fn serve() -> io::Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    std::thread::spawn(move || listener.incoming().try_for_each(|client| answer(client?)));
    Ok(address)
}

fn answer(mut client: TcpStream) -> io::Result<()> {
    let head = Vec::from_iter(
        BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()),
    );
    let megabytes: usize = head[0].split([' ', '/']).nth(2).unwrap().parse().unwrap();
    write!(client, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", megabytes * 1_000_000)?;
    let megabyte = vec![b'x'; 1_000_000];
    (0..megabytes).try_for_each(|_| client.write_all(&megabyte))
}
