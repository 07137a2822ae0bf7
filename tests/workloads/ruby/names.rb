# Spins in each kind of frame. A comment at the end of a line says what a profile must show there.
require "zlib"

def spin
  count = 3_000_000
  count -= 1 while count > 0 # at: Object#spin
end

module Taxed
  def tax = spin # at: Taxed#tax
end

module Town
  class Shop
    include Taxed

    def self.open = spin # at: Town::Shop.open

    def total
      "a" =~ /a/
      spin # at: Town::Shop#total
      [1].cycle(1) do # at: Town::Shop#total
        spin # at: block in Town::Shop#total
        1.then do # at: block in Town::Shop#total
          spin # at: block (2 levels) in Town::Shop#total
        end
      end
    end

    def later = -> { spin } # at: block in Town::Shop#later
    def +(_other) = spin # at: Town::Shop#+
    def größe = spin # at: Town::Shop#größe
    define_method(:made) { spin } # at: Town::Shop#made
  end
end

# Its last line lies in a later block of the index of lines.
eval("def long\n#{"itself\n" * 900}spin\nend", binding, "long.rb", 1)

def in_thread = spin # at: Object#in_thread
def in_fiber = spin # at: Object#in_fiber
def compress(text) = Zlib::Deflate.deflate(text)

# Zlib calls the block whenever it has a buffer full.
def stream(packed) = Zlib::Inflate.new.inflate(packed) { spin }

shop = Town::Shop.new
Town::Shop.open
shop.total
shop.tax
shop.later.call
_ = shop + 1
shop.größe
shop.made
long
Class.new { def nameless = spin }.new.nameless # at: nameless
stream(compress("a" * 20_000))
compress(Random.bytes(3_000_000))
Thread.new { in_thread }.join
Fiber.new { in_fiber }.resume
# Names are read a little after each sample.
sleep 0.2
