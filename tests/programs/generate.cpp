// Makes a program from a seed. Some steps are wrong on purpose, and must be refused.
#include <algorithm>
#include <array>
#include <optional>
#include <random>
#include <utility>

#include "program.hpp"

namespace test::programs {
namespace {

using gpuok::ErrorKind;

constexpr int everywhere = -1;

struct Buffer {
  /// Downloads under way and graphs are listed as buffers, so that threads take turns with them.
  enum class Kind : std::uint8_t { data, download, graph };

  int device = everywhere;  // Pinned and managed memory belongs to none.
  Kind kind = Kind::data;
  bool alive = true;
  std::size_t recorded_by = 0;  // The step that made a graph.

  [[nodiscard]] bool is(Kind wanted) const { return alive && kind == wanted; }
};
using enum Buffer::Kind;

bool share_a_cell(const Block& a, const Block& b) {
  if (a.buffer != b.buffer) return false;
  for (std::size_t row = 0; row < a.rows * b.rows; ++row) {
    const std::size_t first = a.offset + row / b.rows * a.stride;
    const std::size_t second = b.offset + row % b.rows * b.stride;
    if (first < second + b.cols && second < first + a.cols) return true;
  }
  return false;
}

Block written(Block block) {
  block.written = true;
  return block;
}

class Generator {
 public:
  Generator(std::uint64_t seed, int devices) : random_(seed), devices_(one_in(3) ? devices : 1) {}

  Program generate() && {
    program_.threads = one_in(4) ? 2 + below(2) : 1;
    program_.streams = 1 + below(4);
    // Few sizes, so that dropped blocks are reused; now and then large enough for staged copies.
    unit_ = one_in(500) ? 150'000 : 64;
    graphs_ = one_in(2);
    stream_devices_.resize(program_.streams);
    for (std::size_t stream = 0; stream < program_.streams; ++stream) open_stream(stream);
    allocate();
    for (std::size_t left = 4 + below(one_in(50) && unit_ == 64 ? 400 : 36); left > 0; --left) any_step();
    for (std::size_t buffer = 0; buffer < buffers_.size(); ++buffer) {
      if (buffers_[buffer].is(data)) add({Op::download, stream_for(buffer), {whole(buffer)}});
    }
    program_.buffers = buffers_.size();
    return std::move(program_);
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }
  std::size_t any_stream() {
    const std::size_t stream = below(program_.streams);
    return !recording_ || stream_devices_[stream] == stream_devices_[recording_->stream] ? stream : recording_->stream;
  }
  std::size_t any_size() { return unit_ * (1 + below(2)); }

  std::vector<float> any_values(std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(below(61));
    return values;
  }

  template <class Predicate>
  std::optional<std::size_t> find_buffer(Predicate suits) {
    const std::size_t start = below(buffers_.size());
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      if (const std::size_t buffer = (start + i) % buffers_.size(); suits(buffers_[buffer])) return buffer;
    }
    return {};
  }

  /// Mostly one that the stream may use.
  std::size_t any_buffer(std::size_t stream) {
    const bool anywhere = one_in(8);
    const auto usable = [&](const Buffer& it) { return it.is(data) && (anywhere || reaches(stream, it)); };
    const auto found = one_in(30) ? std::nullopt : find_buffer(usable);
    return found ? *found : find_buffer([](const Buffer& it) { return it.kind == data; }).value_or(0);
  }

  [[nodiscard]] bool reaches(std::size_t stream, const Buffer& buffer) const {
    return buffer.device == everywhere || buffer.device == stream_devices_[stream];
  }

  [[nodiscard]] Block whole(std::size_t buffer) const {
    return {buffer, 0, 1, memory_[buffer].size(), memory_[buffer].size()};
  }

  Block any_block(std::size_t stream, std::size_t rows, std::size_t cols) {
    Block block{any_buffer(stream), 0, rows, cols, cols + (rows > 1 ? below(cols + 2) : 0)};
    block.offset = one_in(3) ? 0 : below(memory_[block.buffer].size() - block.extent() + 1);
    return block;
  }

  std::size_t new_buffer(const Buffer& buffer, std::size_t size) {
    buffers_.push_back(buffer);
    memory_.emplace_back(size);
    return buffers_.size() - 1;
  }

  [[nodiscard]] std::vector<ErrorKind> refusals(const Step& step) const {
    std::vector<ErrorKind> kinds;
    if (!step.body.empty()) return kinds;  // A graph keeps its buffers alive.
    // Only a copy from one device's memory to another's may reach beyond its stream's device.
    const auto on_a_device = [&](const Block& block) { return buffers_[block.buffer].device != everywhere; };
    const bool copies = step.op == Op::copy || step.op == Op::clone || step.op == Op::resize;
    const bool roams =
        step.op == Op::move || step.op == Op::drop || (copies && std::ranges::all_of(step.operands, on_a_device));
    for (const Block& block : step.operands) {
      if (!buffers_[block.buffer].alive) kinds.push_back(ErrorKind::expired);
      if (!roams && !reaches(step.stream, buffers_[block.buffer])) kinds.push_back(ErrorKind::wrong_device);
      const Block& output = step.operands.back();
      const bool in_place = step.op == Op::fft && block.offset == output.offset;
      if (&block != &output && !in_place && share_a_cell(block, output)) kinds.push_back(ErrorKind::overlap);
    }
    return kinds;
  }

  void add(Step step) {
    step.refusals = refusals(step);
    // A kernel's arguments may overlap, and what it then does is its own affair.
    if (step.op == Op::blend && std::ranges::count(step.refusals, ErrorKind::overlap) != 0) return;
    if (step.refusals.empty() && !evaluate(step, memory_)) return;
    step.thread = below(program_.threads);
    if (!recording_) return program_.steps.push_back(std::move(step));
    recording_->operands.insert(recording_->operands.end(), step.operands.begin(), step.operands.end());
    recording_->body.push_back(std::move(step));
  }

  /// A stream that may use the buffer, opened for it if need be.
  std::size_t stream_for(std::size_t buffer) {
    const std::size_t stream = any_stream();
    if (!reaches(stream, buffers_[buffer])) open_stream(stream, buffers_[buffer].device);
    return stream;
  }

  void open_stream(std::size_t stream, int device = everywhere) {
    stream_devices_[stream] = device != everywhere ? device : static_cast<int>(below(devices_));
    add({Op::open_stream, stream, {}, static_cast<std::size_t>(stream_devices_[stream])});
  }

  void allocate() {
    const Op op = one_in(4) && !recording_ ? (one_in(3) ? Op::allocate_managed : Op::allocate_pinned) : Op::allocate;
    const std::size_t stream = any_stream();
    const Buffer buffer{op == Op::allocate ? stream_devices_[stream] : everywhere};
    const Block all = written(whole(new_buffer(buffer, any_size())));
    add({op, stream, {all}});
    const Op write = op != Op::allocate && one_in(2) ? Op::host_write : Op::upload;
    add({write, stream_for(all.buffer), {all}, 0, any_values(all.cols)});
  }

  void queue_work(std::size_t stream) {
    const std::size_t rows = one_in(3) ? 2 + below(3) : 1;
    const std::size_t cols = rows > 1 ? 1 + below(6) : one_in(3) ? unit_ : 1 + below(unit_);
    const auto block = [&] { return any_block(stream, rows, cols); };
    const auto row = [&] { return any_block(stream, 1, cols); };
    switch (below(8)) {
      case 0:
        return add({Op::upload, stream, {written(block())}, 0, any_values(rows * cols)});
      case 1:
        return add({Op::fill, stream, {written(block())}, below(61)});
      case 2:
      case 3:
        return add({Op::copy, stream, {block(), written(block())}});
      case 4: {
        const std::size_t inner = 1 + below(4);
        const std::size_t wide = 1 + below(6);
        const Block a = any_block(stream, rows, inner);
        const Block b = any_block(stream, inner, wide);
        return add({Op::gemm, stream, {a, b, written(any_block(stream, rows, wide))}, below(2)});
      }
      case 5: {
        const Block signal = any_block(stream, 1, 8 * (1 + below(3)));
        return add(
            {Op::fft, stream, {signal, written(one_in(4) ? signal : any_block(stream, 1, signal.cols))}, below(2)});
      }
      default:
        return add({Op::blend, stream, {row(), row(), written(row())}, below(61)});
    }
  }

  void change_an_owner(std::size_t stream) {
    const auto buffer = find_buffer([](const Buffer& it) { return it.is(data); });
    if (!buffer) return allocate();
    const Block all = whole(*buffer);
    const Op op = std::array{Op::clone, Op::resize, Op::move, Op::drop, Op::drop, Op::drop}[below(6)];
    if (op == Op::move || op == Op::drop) {
      add({op, stream, {written(all)}, below(2)});
    } else if (op == Op::clone || buffers_[*buffer].device != everywhere) {
      const std::size_t fresh = new_buffer({stream_devices_[stream]}, op == Op::clone ? all.cols : any_size());
      add({op, stream, {op == Op::clone ? all : written(all), written(whole(fresh))}});
      if (op == Op::resize) buffers_[*buffer].alive = false;
    }
    if (op == Op::drop) buffers_[*buffer].alive = false;
  }

  void visit_from_the_host(std::size_t stream) {
    const auto pending = find_buffer([](const Buffer& it) { return it.is(download); });
    const auto shared = find_buffer([](const Buffer& it) { return it.is(data) && it.device == everywhere; });
    if (pending && one_in(2)) {
      add({Op::finish_download, stream, {whole(*pending)}});
      buffers_[*pending].alive = false;
    } else if (shared && one_in(2)) {
      const Block all = whole(*shared);
      one_in(2) ? add({Op::host_read, stream, {all}})
                : add({Op::host_write, stream, {written(all)}, 0, any_values(all.cols)});
    } else if (const Block source = any_block(stream, 1, 1 + below(unit_));
               buffers_[source.buffer].alive && one_in(2)) {
      const Block landing = written(whole(new_buffer({everywhere, download}, source.cols)));
      add({Op::start_download, stream_for(source.buffer), {source, landing}});
    } else {
      add({Op::download, stream, {one_in(2) ? source : any_block(stream, 3, 1 + below(6))}});
    }
  }

  /// A stretch of the program that is recorded and launched at once, which must come to the same as running it.
  void record(std::size_t stream) {
    recording_ = Step{Op::record_and_launch, stream};
    while (recording_->body.empty() || !one_in(5)) {
      const std::size_t choice = below(10);
      choice == 0 ? allocate() : choice == 1 ? change_an_owner(any_stream()) : queue_work(any_stream());
    }
    Step step = *std::exchange(recording_, std::nullopt);
    const Buffer made{stream_devices_[stream], graph, true, program_.steps.size()};
    step.operands.push_back(written(whole(new_buffer(made, 1))));
    add(std::move(step));
  }

  void use_a_graph(std::size_t stream) {
    const auto found = find_buffer([](const Buffer& it) { return it.is(graph); });
    if (!found || one_in(2)) return record(stream);
    if (one_in(4)) {
      add({Op::drop, stream, {written(whole(*found))}});
      buffers_[*found].alive = false;
      return;
    }
    Step step = program_.steps[buffers_[*found].recorded_by];
    step.op = Op::launch_graph;
    step.stream = stream_for(*found);
    add(std::move(step));
  }

  void any_step() {
    const std::size_t stream = any_stream();
    if (graphs_ && one_in(6)) return use_a_graph(stream);
    const std::size_t choice = below(100);
    if (choice < 54) return queue_work(stream);
    if (choice < 68) return allocate();
    if (choice < 84) return change_an_owner(stream);
    if (choice < 91) return visit_from_the_host(stream);
    if (choice < 94) return open_stream(stream);
    const Op wait = std::array{Op::synchronize, Op::poll, Op::wait_stream, Op::wait_event}[below(4)];
    add({one_in(60) ? Op::trim : wait, stream, {}, any_stream()});
  }

  std::mt19937_64 random_;
  std::size_t devices_;
  std::size_t unit_ = 0;
  bool graphs_ = false;
  std::optional<Step> recording_;
  std::vector<int> stream_devices_;
  std::vector<Buffer> buffers_;
  Memory memory_;
  Program program_;
};

}  // namespace

Program generate(std::uint64_t seed, int devices) { return Generator(seed, devices).generate(); }

}  // namespace test::programs
