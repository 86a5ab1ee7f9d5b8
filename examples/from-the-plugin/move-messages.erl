%% Moves what waits inside the delayed-message plugin, on one node and in one vhost, to Tarry's front.
%% See docs/from-the-plugin.md.
%%
%%   rabbitmqctl eval "$(cat move-messages.erl)" amqp://user:password@tarry:5673/%2F
%%
%% eval knows no records, so they are written as tuples.
{ok, _} = application:ensure_all_started(amqp_client),
{ok, Address} = amqp_uri:parse(_1),
Vhost = element(4, Address),
{ok, Connection} = amqp_connection:start(Address),
{ok, Channel} = amqp_connection:open_channel(Connection),
{'confirm.select_ok'} = amqp_channel:call(Channel, {'confirm.select', false}),

%% Otherwise the plugin could deliver a message that is being moved.
ok = sys:suspend(rabbit_delayed_message),
Table = rabbit_delayed_message:table_name(),

Publish = fun({delay_entry, {delay_key, DueAt, Exchange}, Message, _}) ->
  {resource, _, exchange, Name} = element(2, Exchange),
  %% Consumers get a negative x-delay, as they would have from the plugin.
  Served = rabbit_delayed_message_utils:swap_delay_header(mc:convert(mc_amqpl, Message)),
  Content = mc:protocol_state(mc:set_annotation(<<"x-deliver-at">>, DueAt, Served)),
  %% RabbitMQ has taken the BCC header off by now, and kept only its keys.
  [RoutingKey | OtherKeys] = mc:routing_keys(Message),
  Bcc = [{<<"BCC">>, array, [{longstr, Key} || Key <- OtherKeys]} || OtherKeys =/= []],
  {Properties, Body} = rabbit_basic:from_content(rabbit_basic:map_headers(fun(Headers) -> Bcc ++ Headers end, Content)),
  ok = amqp_channel:call(Channel, {'basic.publish', 0, Name, RoutingKey, false, false}, {amqp_msg, Properties, Body})
end,

%% A message leaves the plugin only when Tarry has confirmed it.
Move = fun
  Next([], Moved) -> Moved;
  Next(Keys, Moved) ->
    Batch = lists:sublist(Keys, 200),
    Entries = lists:append([mnesia:dirty_read(Table, Key) || Key <- Batch]),
    lists:foreach(Publish, Entries),
    true = amqp_channel:wait_for_confirms(Channel, 60),
    [ok = mnesia:dirty_delete(From, Key) || Key <- Batch, From <- [Table, rabbit_delayed_message:index_table_name()]],
    Next(lists:nthtail(length(Batch), Keys), Moved + length(Entries))
end,

InVhost = fun({delay_key, _, Exchange}) -> element(2, element(2, Exchange)) =:= Vhost end,
try Move(lists:sort(lists:filter(InVhost, mnesia:dirty_all_keys(Table))), 0) of
  Count -> [{moved, Count}, {left_on_this_node, mnesia:table_info(Table, size)}]
after
  mnesia:sync_log(),
  catch amqp_connection:close(Connection)
end.
