# usage: reused.rb ROUNDS
# Makes methods and frees them, so that others get their addresses. outer_N calls only inner_N.

Integer(ARGV[0]).times do |n|
  Class.new do
    class_eval(<<~RUBY, "made_#{n}.rb")
      def outer_#{n} = inner_#{n}(2_000_000)
      def inner_#{n}(count) = (count -= 1 while count > 0)
    RUBY
  end.new.send("outer_#{n}")
  n % 10 == 9 ? GC.compact : GC.start
end
